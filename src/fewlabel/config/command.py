"""One `fewlabel train` command, for one experiment: its sweeper, its planned runs and its launcher."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hydra._internal.callbacks import Callbacks  # a launcher's context needs them, and they have no public home
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from fewlabel.config.composer import Composer, unresolved
from fewlabel.config.overrides import grid_of, key_of
from fewlabel.config.planner import PlannedRun, Planner
from fewlabel.errors import UserError, one_line
from fewlabel.experiment.events import Listener
from fewlabel.experiment.run_config import Settings

if TYPE_CHECKING:
    from fewlabel.experiment.sweep import Sweep


def commands_of(
    arguments: Sequence[str], composer: Composer, listener: Listener, *, multirun: bool, store_uri: str | None
) -> list[Command]:
    """One for each experiment, since each may bring its own grid and sweeper. All are planned before any runs."""
    for_hydra = [argument for argument in arguments if key_of(argument).startswith(("hydra.", "hydra/"))]
    experiments = [argument.lstrip("+") for argument in arguments if key_of(argument) == "experiment"]
    for_runs = [argument for argument in arguments if argument not in for_hydra and key_of(argument) != "experiment"]
    chosen = grid_of(experiments, composer, sweep=True).get("experiment", [])
    names = [str(setting.value) for setting in chosen if setting.prefix != "~" and setting.value != "null"]
    for name in names:
        composer.check_option("experiment", name)
    shared = [[f"experiment={name}", *for_hydra] for name in names] or [for_hydra]
    return [Command(composer, one, for_runs, listener, multirun or bool(names), store_uri) for one in shared]


class Command:
    """A sweeper gets it as Hydra's task function: it plans with `planner`, and calls it to get the `Sweep`."""

    def __init__(
        self,
        composer: Composer,
        shared: list[str],
        arguments: list[str],
        listener: Listener,
        multirun: bool,
        store_uri: str | None,
    ) -> None:
        self.composer, self.shared, self.arguments = composer, shared, arguments
        self.listener, self.store_uri = listener, store_uri
        self.notes: list[str] = []  # on typed settings that no run uses
        master = self._master_config()
        self.multirun = multirun or master.hydra.mode == RunMode.MULTIRUN
        self.planner = Planner(composer, self.shared)
        self.context = HydraContext(composer.loader, Callbacks(master))
        try:
            sweeper: Any = Plugins.instance().instantiate_sweeper(
                hydra_context=self.context, task_function=self, config=master
            )
        except HydraException as error:
            raise UserError(f"hydra.sweeper: {one_line(error.__cause__ or error)}") from error
        self.sweeper = sweeper  # one of ours, which can also plan
        self.runs: list[PlannedRun] = self.sweeper.plan(arguments)
        if len({run.store_uri for run in self.runs}) > 1:
            raise UserError("The runs of a sweep share one store, but tracking.uri differs between them.")

    def _master_config(self) -> DictConfig:
        """It gives the sweeper's settings, so it has the options that are the same for all runs."""
        groups = [argument for argument in self.arguments if self.composer.options(key_of(argument))]
        grid = grid_of(groups, self.composer, sweep=True)
        Planner(self.composer).check_options(grid)
        fixed = [str(settings[0]) for settings in grid.values() if len(settings) == 1]
        without_keys = [override for override in self.shared if not key_of(override).startswith("hydra.sweeper.")]
        if "fewlabel_sweepers" not in (chosen := self.composer.compose([*without_keys, *fixed])).hydra.sweeper._target_:
            if not chosen.hydra.sweeper._target_.endswith("BasicSweeper"):
                raise UserError("Choose hydra/sweeper from: grid, optuna.")
            self.shared = [*self.shared, "hydra/sweeper=grid"]  # for a user's own primary config
        master = chosen if without_keys == self.shared else self.composer.compose([*self.shared, *fixed])
        HydraConfig.instance().set_config(master)
        return master

    def overrides(self, run: PlannedRun) -> list[str]:
        """A launcher may save these, so they lack the store's address, which may hold a password."""
        return [*self.shared, *(str(setting) for setting in run.overrides if setting.key != "tracking.uri")]

    def hydra_settings(self, run: PlannedRun, *, resolve: bool) -> Settings:
        config = self.composer.compose(self.overrides(run))
        config.hydra.help.template = config.hydra.hydra_help.template = ""  # their own ${...} would not resolve
        settings = self.composer.resolved(config, ["hydra"], missing=True) if resolve else unresolved(config, ["hydra"])
        del settings["hydra"]["help"], settings["hydra"]["hydra_help"]
        return settings

    def __call__(self, runs_per_job: int) -> Sweep:
        from fewlabel.config.launching import LaunchedSweep

        first = self.runs[0]
        typed = any(setting.key == "tracking.uri" for setting in first.overrides)
        store_uri = first.store_uri if typed else self.store_uri or first.store_uri
        return LaunchedSweep(
            self.context, self.composer.compose(self.overrides(first)), store_uri, self.listener, runs_per_job
        )

    def run(self) -> None:
        self.listener.note_once(*self.notes)
        config = self.sweeper.config
        self.context.callbacks.on_multirun_start(config=config, config_name=self.composer.config_name)
        self.sweeper.sweep(self.arguments)
        self.context.callbacks.on_multirun_end(config=config, config_name=self.composer.config_name)
