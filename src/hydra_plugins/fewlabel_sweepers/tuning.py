"""The sweeper for Optuna searches."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, RangeSweep

from fewlabel import params as checks
from fewlabel.config.overrides import Grid, Setting, grid_of, key_of, parse
from fewlabel.config.planner import PlannedRun, Point, ignored
from fewlabel.errors import UserError
from fewlabel.experiment.run_config import KEYS, RunConfig, Settings
from hydra_plugins.fewlabel_sweepers import grid

# Searching these would only find the easiest data, so each of their values gets a study of its own.
_NEVER_SEARCHED = ("dataset", "labeled_ratio", "labels", "seed", "cv", "metrics", "tracking")


class OptunaSweeper(grid.GridSweeper):
    """Its arguments are the keys of `conf/hydra/sweeper/optuna.yaml`."""

    def __init__(
        self,
        params: Mapping[str, object] | None,
        n_trials: int,
        objectives: str | Sequence[str],
        holdout: float,
        storage: str | None,
        runs_per_job: int,
    ) -> None:
        super().__init__(params, {}, False, runs_per_job)
        checks.whole("n_trials", n_trials, 1)
        checks.between("holdout", holdout, 0.05, 0.5)
        self.n_trials, self.holdout, self.storage = n_trials, holdout, storage
        self.objectives = [objectives] if isinstance(objectives, str) else list(objectives)
        self.fixed: Grid = {}
        self.bounds: Grid = {}  # each searched key's choices, or the two ends of its range
        self.space: dict[str, Any] = {}

    def plan(self, arguments: list[str]) -> list[PlannedRun]:
        """Returns the default run of each study."""
        latest = {key_of(argument): argument for argument in self.with_params(arguments)}
        for key, argument in latest.items():
            self._add(key, argument)
        # Planning the corners checks every key and bound, and shows which keys no run would use.
        grid = self.fixed | self.bounds
        self.corners = self.command.planner.plan(grid)
        self.command.notes += ignored({key: grid[key] for key in map(key_of, arguments)}, self.corners)
        for group in ("classifier", "generator"):
            if not any(getattr(run.config, group) for run in self.corners):
                self.space = {key: value for key, value in self.space.items() if key.split(".")[0] != group}
        if not self.space:
            raise UserError(
                "Nothing to search. Choose a generator, or add a range such as 'method.n_estimators=range(5,50)'."
            )
        return [self.command.planner.plan_one(point) for point in self._studies()]

    def _add(self, key: str, argument: str) -> None:
        from optuna.distributions import CategoricalDistribution

        composer, searchable = self.command.composer, key.split(".")[0] not in _NEVER_SEARCHED
        numbers = _range_of(argument, parse(argument, composer).value()) if searchable else None
        if numbers is not None:
            self.space[key] = numbers
            argument = f"{argument.partition('=')[0]}={numbers.low!r},{numbers.high!r}"
        settings = grid_of([argument], composer, sweep=True)[key]
        if not searchable or len(settings) == 1:
            self.fixed[key] = settings
            return
        if key.split(".")[0] not in KEYS and not settings[0].is_group and settings[0].prefix:
            raise UserError(f"To search '{key}', give it a value in a config file: the winner is compared with that.")
        self.bounds[key] = settings
        self.space.setdefault(key, CategoricalDistribution([setting.value for setting in settings]))

    def _studies(self) -> Iterator[Point]:
        return (dict(zip(self.fixed, settings)) for settings in itertools.product(*self.fixed.values()))

    def _configure(self, fixed: Point, values: Settings) -> RunConfig:
        tried: dict[str, Setting] = {key: replace(self.bounds[key][0], value=str(values[key])) for key in values}
        return self.command.planner.plan_one(fixed | tried, varied=tried).config

    def sweep(self, arguments: list[str]) -> None:
        from fewlabel.experiment.tuning import Search

        with self.command(self.runs_per_job) as sweep:
            for run in self.corners:
                sweep.build(run.config)  # refuses a bound that its estimator does not take
            for fixed in self._studies():
                configure = functools.partial(self._configure, fixed)
                search = Search(
                    sweep, configure, self.space, self.objectives, self.n_trials, self.holdout, self.storage
                )
                sweep.listener.finished(search.run())


def _range_of(argument: str, value: object) -> Any:
    """Optuna's distribution for `interval(...)` or a `range(...)` of whole numbers, and None for anything else."""
    from optuna.distributions import FloatDistribution, IntDistribution

    try:
        if isinstance(value, IntervalSweep):
            log = "log" in value.tags
            if isinstance(value.start, int) and isinstance(value.end, int):
                return IntDistribution(value.start, value.end, log=log)
            return FloatDistribution(value.start, value.end, log=log)  # type: ignore[arg-type]
        if isinstance(value, RangeSweep) and all(isinstance(n, int) for n in (value.start, value.stop, value.step)):
            return IntDistribution(int(value.start or 0), int(value.stop or 0) - 1, step=int(value.step))
    except ValueError as error:
        raise UserError(f"Cannot search '{argument}': {error}") from error
    return None
