"""A sweep whose jobs go through Hydra's launcher, on this machine or on a cluster."""

import functools
import pickle
import sys
from collections.abc import Callable
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import env_override
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from fewlabel.config.building import Builder
from fewlabel.errors import UserError
from fewlabel.experiment.cluster import run_batch, watched_progress
from fewlabel.experiment.events import Advance, Failure, Listener
from fewlabel.experiment.job import Job
from fewlabel.experiment.runner import cause_of
from fewlabel.experiment.sweep import Sweep
from fewlabel.tracking.addresses import default_uri

_LOCAL_LOGS = "${hydra.run.dir}"  # what conf/_hydra.yaml gives `hydra.sweep.dir`
_CLUSTER_LOGS = "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}"


class LaunchedSweep(Sweep):
    def __init__(
        self, context: HydraContext, config: DictConfig, store_uri: str | None, listener: Listener, runs_per_job: int
    ) -> None:
        super().__init__(Builder(), store_uri, listener)
        self.context, self.config, self.runs_per_job = context, config, runs_per_job
        launcher = config.hydra.launcher._target_
        self.is_local = launcher.endswith("BasicLauncher")
        if "Slurm" in launcher and (store_uri or default_uri()).startswith("sqlite:"):
            raise UserError(
                "A SQLite store is not safe on a cluster's shared disk. Set MLFLOW_TRACKING_URI to an MLflow "
                "server (see docs/teams.md)."
            )
        if not self.is_local and OmegaConf.to_container(config.hydra.sweep)["dir"] == _LOCAL_LOGS:  # type: ignore[index, call-overload]
            config.hydra.sweep.dir = _CLUSTER_LOGS

    def launch(self, jobs: list[Job], advance: Advance) -> list[Failure]:
        if self.is_local:
            return self._through_hydra(functools.partial(super().launch, jobs, advance), n_jobs=1)
        batches = [jobs[start : start + self.runs_per_job] for start in range(0, len(jobs), self.runs_per_job)]
        logs, cores = Path(self.config.hydra.sweep.dir), self.config.hydra.launcher.get("cpus_per_task") or 1
        self.listener.note_once(f"Sending {len(jobs)} runs in {len(batches)} jobs. Their logs go to {logs}.")
        # A launcher saves each job on the shared disk. The address may hold a password, so jobs inherit it instead.
        with watched_progress(logs, advance) as folder, env_override({"MLFLOW_TRACKING_URI": self.store.uri}):
            packed = [pickle.dumps(batch) for batch in batches]
            return self._through_hydra(functools.partial(_run_own_batch, packed, sys.path, cores, folder), len(batches))

    def _through_hydra(self, work: Callable[[], list[Failure]], n_jobs: int) -> list[Failure]:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self.context, task_function=functools.partial(_returning_errors, work), config=self.config
        )
        overrides = OmegaConf.to_container(self.config.hydra.overrides.task)
        try:
            results = [job.return_value for job in launcher.launch([overrides] * n_jobs, initial_job_idx=0)]  # type: ignore[list-item]
        except Exception as error:
            raise UserError(f"The launcher failed: {cause_of(error)} Run the same command again to finish.") from error
        failures = []
        for result in results:
            if isinstance(result, Exception):
                raise result
            failures += result
        return failures


def _returning_errors(work: Callable[[], list[Failure]], _: DictConfig) -> list[Failure] | Exception:
    """Hydra would print the job's overrides before it raised the error again."""
    try:
        return work()
    except Exception as error:
        return error


def _run_own_batch(packed: list[bytes], import_path: list[str], cores: int, progress: Path) -> list[Failure]:
    """One job of a cluster. Its runs may name a user's own classes, so the import path must come first."""
    sys.path += [folder for folder in import_path if folder not in sys.path]
    number = HydraConfig.get().job.num
    return run_batch(pickle.loads(packed[number]), cores, progress / str(number))
