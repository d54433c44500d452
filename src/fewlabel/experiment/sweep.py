"""A sweep: skip the cells that are finished, and hand the rest to Hydra's launcher."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from fewlabel import console
from fewlabel.errors import UserError
from fewlabel.experiment.briefing import briefing, cautions
from fewlabel.experiment.cluster import run_pack, watched_board
from fewlabel.experiment.identity import run_key
from fewlabel.experiment.planner import Cell
from fewlabel.experiment.recipe import check_recipe, folds_of, forget_tables, table_of
from fewlabel.experiment.record import known_fault
from fewlabel.experiment.runner import Failure, Job, cause_of, run_jobs
from fewlabel.experiment.workers import Workers, worker_count
from fewlabel.tracking.runs import Run, discard, read_runs
from fewlabel.tracking.store import Store, tracking_uri


@dataclass
class Outcome:
    runs: list[tuple[Cell, Run]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


class Sweep:
    """Keeps the store and the workers, so that a search can send cells one at a time."""

    def __init__(self, context: HydraContext, config: DictConfig, runs_per_job: int) -> None:
        self.context, self.config, self.runs_per_job = context, config, runs_per_job
        self.local = config.hydra.launcher._target_.endswith("BasicLauncher")
        self._workers: Workers | None = None
        self._said: set[str] = set()
        self._cautions: dict[str, list[str]] = {}
        forget_tables()
        if "Slurm" in config.hydra.launcher._target_ and tracking_uri().startswith("sqlite:"):
            raise UserError(
                "A SQLite store is not safe on a cluster's shared disk. Set MLFLOW_TRACKING_URI to an MLflow "
                "server (see docs/teams.md)."
            )

    @functools.cached_property
    def store(self) -> Store:
        return Store(create=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.shutdown()

    def _say_once(self, *lines: str) -> None:
        if (text := "\n".join(filter(None, lines))) and text not in self._said:
            self._said.add(text)
            console.say(text)

    def jobs(self, cells: list[Cell]) -> tuple[list[Job], list[Failure]]:
        """Check the cells' settings, read their data, and say what was understood."""
        for cell in cells:
            check_recipe(cell.config)
        jobs, failures, causes = [], [], {}
        for cell in cells:
            split = json.dumps([cell.config["dataset"], cell.config["cv"]])
            if split not in causes:
                causes[split] = self._introduce(cell)
            if causes[split]:
                failures.append(Failure(cell.name(), causes[split]))
                continue
            table = table_of(cell.config)
            self._say_once(known_fault(cell))
            jobs.append(Job(cell, run_key(cell, table), self._cautions[table.fingerprint]))
        if not jobs and len({failure.cause for failure in failures}) == 1:
            raise UserError(failures[0].cause)
        return list({job.key: job for job in jobs}.values()), failures

    def _introduce(self, cell: Cell) -> str:
        """Returns why the cell's data cannot be used, if it cannot."""
        try:
            table, n_folds = table_of(cell.config), len(folds_of(cell.config)) - 1
        except UserError as error:
            return cause_of(error)
        if table.fingerprint not in self._cautions:
            self._cautions[table.fingerprint] = cautions(table)
        self._say_once(*briefing(table), *(f"  Caution: {text}" for text in self._cautions[table.fingerprint]))
        if table.cohort is not None:
            self._say_once(f"  {table.label}: training on earlier cohorts and testing on the last that has outcomes.")
        elif n_folds < cell.config["cv"]["folds"] and not cell.config["cv"]["score_holdout"]:
            self._say_once(
                f"  {table.label}: too few labels for {cell.config['cv']['folds']} folds, so using {n_folds} folds."
            )
        return ""

    def run(self, cells: list[Cell], *, resume: bool = True, advance: Callable[[float], None] | None = None) -> Outcome:
        jobs, failures = self.jobs(cells)
        if not jobs:
            return Outcome(failures=failures)
        only = jobs[0].key if len(jobs) == 1 else None
        experiments = {job.cell.config["tracking"]["experiment"] for job in jobs}

        def stored(finished: bool) -> dict[tuple[str, str], Run]:
            found = ((name, read_runs(self.store, name, finished=finished, key=only)) for name in experiments)
            return {(name, run.key): run for name, runs in found for run in runs}

        def place(job: Job) -> tuple[str, str]:
            return job.cell.config["tracking"]["experiment"], job.key

        done, broken = stored(True), stored(False)
        todo = [job for job in jobs if not (resume and place(job) in done) or job.cell.config["force"]]
        if len(todo) < len(jobs) and advance is None:
            console.say(
                f"Skipping {len(jobs) - len(todo)} of {len(jobs)} runs: already finished. force=true runs them again."
            )
        if todo:
            order = {work: i for i, work in enumerate(dict.fromkeys(job.shared_work() for job in todo))}
            failures += self._launch(sorted(todo, key=lambda job: order[job.shared_work()]), advance)
            done = stored(True)
        # Unfinished both before and after this sweep's work, so left by one that was stopped.
        discard(self.store, [broken[place(job)] for job in jobs if place(job) in broken])
        failed = {failure.name for failure in failures}
        runs = [(job.cell, done[place(job)]) for job in jobs if place(job) in done and job.cell.name() not in failed]
        return Outcome(runs, failures)

    def _launch(self, jobs: list[Job], advance: Callable[[float], None] | None) -> list[Failure]:
        if self.local:
            workers = self._workers = self._workers or Workers(worker_count(jobs[0].cell.config["n_jobs"]))
            with console.progress(len(jobs), hidden=advance is not None) as own:
                return self._through_hydra(lambda _: run_jobs(jobs, self.store, workers, advance or own), [jobs])
        packs = [jobs[at : at + self.runs_per_job] for at in range(0, len(jobs), self.runs_per_job)]
        logs, cores = Path(self.config.hydra.sweep.dir), self.config.hydra.launcher.get("cpus_per_task") or 1
        self._say_once(f"Sending {len(jobs)} runs in {len(packs)} jobs. Their logs go to {logs}.")
        with (
            console.progress(len(jobs), hidden=advance is not None) as own,
            watched_board(logs, advance or own) as board,
        ):
            return self._through_hydra(functools.partial(run_pack, packs, cores, board), packs)

    def _through_hydra(self, task: Callable[[DictConfig], list[Failure]], packs: list[list[Job]]) -> list[Failure]:
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=self.context, task_function=task, config=self.config
        )
        try:
            returns = launcher.launch(
                [[*self.config.hydra.overrides.task, f"+pack={number}"] for number in range(len(packs))],
                initial_job_idx=0,
            )
        except Exception as error:
            raise UserError(f"The launcher failed: {cause_of(error)} Run the same command again to finish.") from error
        failures = []
        for result in returns:
            if isinstance(result._return_value, BaseException):
                raise result._return_value  # `return_value` would print the job's overrides first
            failures += result.return_value
        return failures
