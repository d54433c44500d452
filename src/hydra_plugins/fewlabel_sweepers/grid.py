"""The sweeper for grids, and for a single run."""

from typing import Any

import yaml
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, RunMode, TaskFunction
from omegaconf import DictConfig

from fewlabel import console, params
from fewlabel.experiment.composer import Composer
from fewlabel.experiment.overrides import grid_of
from fewlabel.experiment.planner import Cell, plan


class GridSweeper(Sweeper):
    """Its settings are those of `conf/hydra/sweeper/grid.yaml`."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        params.whole("hydra.sweeper.runs_per_job", settings["runs_per_job"], 1)

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.context, self.master = hydra_context, config
        self.composer = Composer(hydra_context.config_loader, config.hydra.runtime.choices.get("experiment"))

    def _with_params(self, arguments: list[str]) -> list[str]:
        """The config's grid, less the keys that were typed, and then what was typed."""
        typed = {argument.partition("=")[0].lstrip("+") for argument in arguments}
        return [f"{key}={value}" for key, value in self.settings["params"].items() if key not in typed] + arguments

    def _cells(self, arguments: list[str]) -> list[Cell]:
        grid = grid_of(self._with_params(arguments), sweep=self.master.hydra.mode == RunMode.MULTIRUN)
        typed_classifier = any(argument.startswith("classifier=") for argument in arguments)
        return plan(
            self.composer, grid, {} if typed_classifier else self.settings["classifiers"], self.settings["controls"]
        )

    def show(self, arguments: list[str]) -> None:
        for cell in self._cells(arguments):
            console.say(f"--- # {cell.name()}\n{yaml.safe_dump(cell.config, allow_unicode=True, sort_keys=False)}")

    def sweep(self, arguments: list[str]) -> None:
        cells = self._cells(arguments)

        from fewlabel.experiment.results import show_results
        from fewlabel.experiment.sweep import Sweep

        with Sweep(self.context, self.master, self.settings["runs_per_job"]) as sweep:
            show_results(sweep.run(cells, resume=self.master.hydra.mode == RunMode.MULTIRUN))
