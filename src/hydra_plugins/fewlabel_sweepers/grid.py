"""The sweeper for grids, and for a single run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig

from fewlabel import params as checks
from fewlabel.config.overrides import grid_of, key_of
from fewlabel.config.planner import PlannedRun, ignored

if TYPE_CHECKING:
    from fewlabel.config.command import Command


class GridSweeper(Sweeper):
    """Its arguments are the keys of `conf/hydra/sweeper/grid.yaml`."""

    def __init__(
        self, params: Mapping[str, object] | None, classifiers: Mapping[str, str], controls: bool, runs_per_job: int
    ) -> None:
        checks.whole("runs_per_job", runs_per_job, 1)
        checks.one_of("controls", controls, True, False)
        self.params, self.classifiers = params or {}, classifiers
        self.controls, self.runs_per_job = controls, runs_per_job

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        self.config = config
        self.command: Command = task_function

    def with_params(self, arguments: list[str]) -> list[str]:
        """The config's grid, less the keys that were typed, and then what was typed."""
        typed = set(map(key_of, arguments))
        return [f"{key}={value}" for key, value in self.params.items() if key_of(key) not in typed] + arguments

    def plan(self, arguments: list[str]) -> list[PlannedRun]:
        command, typed = self.command, set(map(key_of, arguments))
        grid = grid_of(self.with_params(arguments), command.composer, sweep=command.multirun)
        runs = command.planner.plan(grid, {} if "classifier" in typed else self.classifiers, self.controls)
        command.notes += ignored({key: grid[key] for key in grid if key in typed}, runs)
        return runs

    def sweep(self, arguments: list[str]) -> None:
        with self.command(self.runs_per_job) as sweep:
            configs = [run.config for run in self.command.runs]
            sweep.listener.finished(sweep.run(configs, resume=self.command.multirun))
