"""The sweeper for Optuna searches."""

import itertools
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from fewlabel import params
from fewlabel.errors import UserError
from fewlabel.experiment.overrides import Grid, grid_of, parse
from fewlabel.experiment.planner import Cell, plan
from hydra_plugins.fewlabel_sweepers import grid

# Searching these would only find the easiest data, so each of their values gets a study of its own.
_NEVER_SEARCHED = ("dataset", "labeled_ratio", "seed", "cv", "tracking")


class OptunaSweeper(grid.GridSweeper):
    """Its settings are those of `conf/hydra/sweeper/optuna.yaml`."""

    def _split(self, arguments: list[str]) -> tuple[Grid, dict[str, Any]]:
        from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

        fixed: Grid = {}
        space: dict[str, Any] = {}
        for argument in self._with_params(arguments):
            key = argument.partition("=")[0]
            searchable = key.lstrip("+").split(".")[0] not in _NEVER_SEARCHED
            value: Any = parse(argument).value() if searchable else None
            try:
                if isinstance(value, IntervalSweep):
                    whole = isinstance(value.start, int) and isinstance(value.end, int)
                    kind: Any = IntDistribution if whole else FloatDistribution
                    space[key] = kind(value.start, value.end, log="log" in value.tags)
                    continue
                if isinstance(value, RangeSweep) and all(
                    isinstance(n, int) for n in (value.start, value.stop, value.step)
                ):
                    space[key] = IntDistribution(int(value.start or 0), int(value.stop or 0) - 1, step=int(value.step))
                    continue
            except ValueError as error:
                raise UserError(f"Cannot search '{argument}': {error}") from error
            [(key, values)] = grid_of([argument], sweep=True).items()
            if searchable and len(values) > 1:
                space[key] = CategoricalDistribution(values)
            else:
                fixed[key] = values
        # Planning the corners checks every key and bound, and shows which keys no run would use.
        corners = {key: list(getattr(d, "choices", None) or (d.low, d.high)) for key, d in space.items()}
        self.corners = plan(self.composer, fixed | corners)
        if not any(cell.config["generator"] for cell in self.corners):
            space = {key: d for key, d in space.items() if not key.startswith("generator.")}
        if not space:
            raise UserError(
                "Nothing to search. Choose a generator, or add a range such as 'method.n_estimators=range(5,50)'."
            )
        return fixed, space

    def _cells(self, arguments: list[str]) -> list[Cell]:
        return plan(self.composer, self._split(arguments)[0])

    def sweep(self, arguments: list[str]) -> None:
        settings = self.settings
        params.whole("hydra.sweeper.n_trials", settings["n_trials"], 1)
        params.between("hydra.sweeper.holdout", settings["holdout"], 0.05, 0.5)
        fixed, space = self._split(arguments)

        from fewlabel.experiment.recipe import check_recipe
        from fewlabel.experiment.results import show_results
        from fewlabel.experiment.sweep import Sweep
        from fewlabel.experiment.tuning import Search

        for cell in self.corners:
            check_recipe(cell.config)
        objectives = (
            [settings["objectives"]] if isinstance(settings["objectives"], str) else list(settings["objectives"])
        )
        with Sweep(self.context, self.master, 1) as sweep:
            for values in itertools.product(*fixed.values()):
                one = {key: [value] for key, value in zip(fixed, values)}
                search = Search(
                    sweep,
                    self.composer,
                    one,
                    space,
                    objectives,
                    settings["n_trials"],
                    settings["holdout"],
                    settings["storage"],
                )
                show_results(search.run())
