"""A sweep: check the runs, skip those that are finished, and run the rest."""

import functools
import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Self

from fewlabel.errors import UserError
from fewlabel.experiment.briefing import briefing, tested_cohort
from fewlabel.experiment.events import Advance, Failure, Listener, Outcome
from fewlabel.experiment.identity import own_code, run_key
from fewlabel.experiment.job import Job
from fewlabel.experiment.names import leading_words
from fewlabel.experiment.own_metrics import OwnMetric
from fewlabel.experiment.provenance import provenance
from fewlabel.experiment.recipe import Recipe
from fewlabel.experiment.run_config import RunConfig
from fewlabel.experiment.runner import Runner, cause_of
from fewlabel.experiment.sampling import Sampling, judge_sampling
from fewlabel.experiment.tables import Tables
from fewlabel.experiment.workers import Workers, worker_count
from fewlabel.tracking.runs import Run, discard, read_runs
from fewlabel.tracking.store import Store


class Sweep:
    """Keeps the store, the tables and the workers, so that a search can send its runs one at a time.

    `build` makes a run's unfitted parts. The store is opened only once a run has passed its checks.
    """

    def __init__(
        self,
        build: Callable[[RunConfig], Recipe],
        store_uri: str | None,
        listener: Listener,
        tables: Tables | None = None,
    ) -> None:
        self.build, self.store_uri, self.listener, self.tables = build, store_uri, listener, tables or Tables()
        self._workers: Workers | None = None
        self._sampling: dict[str, Sampling] = {}  # by the dataset's settings
        self._provenance = provenance(listener.command)

    @functools.cached_property
    def store(self) -> Store:
        return Store(self.store_uri, create=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.shutdown()

    def run(self, configs: list[RunConfig], *, resume: bool = True, advance: Advance | None = None) -> Outcome:
        """With `advance`, these runs are part of a longer piece of work, whose progress the caller shows."""
        jobs, failures = self.jobs(configs)
        if not jobs:
            return Outcome(failures=failures)
        for folder in {job.predictions_file.parent.resolve() for job in jobs if job.predictions_file}:
            if self.store.folder and folder.is_relative_to(self.store.folder) and self.store.folder != Path.cwd():
                raise UserError("Predictions name students, so their folder must be outside the store.")
        done = self._stored(jobs)
        todo = [job for job in jobs if not resume or job.place not in done or self._must_repeat(job)]
        todo = [job._replace(is_needed_once=resume and job.place not in done) for job in todo]
        if len(todo) < len(jobs) and advance is None:
            self.listener.note(
                f"Skipping {len(jobs) - len(todo)} of {len(jobs)} runs: already finished. force=true runs them again."
            )
        if todo:
            with nullcontext(advance) if advance else self.listener.progress(len(todo)) as on_progress:
                failures += self.launch(_sharing_together(todo), on_progress)
            done = self._stored(jobs)
        places = {job.place for job in jobs}
        for experiment in {experiment for experiment, _ in places}:
            unfinished = read_runs(self.store, experiment, finished=False)
            discard(self.store, [run for run in unfinished if (experiment, run.key) in places])
        failed = {failure.name for failure in failures}
        succeeded = [job for job in jobs if job.place in done and job.config.name() not in failed]
        return Outcome([(job.config, done[job.place]) for job in succeeded], failures)

    def _must_repeat(self, job: Job) -> bool:
        return job.config.force or (job.predictions_file is not None and not job.predictions_file.exists())

    def launch(self, jobs: list[Job], advance: Advance) -> list[Failure]:
        """Run the jobs on this machine."""
        self._workers = self._workers or Workers(worker_count(jobs[0].config.n_jobs))
        return Runner(self.store, self.tables, self._workers, advance).run(jobs)

    def jobs(self, configs: list[RunConfig]) -> tuple[list[Job], list[Failure]]:
        """Check the runs' settings, read their data, and say what was understood."""
        recipes = [self.build(config) for config in configs]
        jobs, failures = [], []
        problems: dict[str, str] = {}
        for config, recipe, words in zip(configs, recipes, leading_words(configs)):
            for name, settings in config.metrics.items():
                OwnMetric(name, settings)
            split = json.dumps([config.dataset.settings, asdict(config.cv), asdict(config.labels)], default=str)
            if split not in problems:
                problems[split] = self._introduce(config)
            if problems[split]:
                failures.append(Failure(config.name(), problems[split]))
                continue
            table = self.tables.of(config)
            sampling, code = self._sampling[repr(config.dataset)], own_code(config)
            jobs.append(Job(config, recipe, run_key(config, table, code), sampling, self._provenance | code, words))
            self.listener.note_once(jobs[-1].known_fault)
        if not jobs and len({failure.cause for failure in failures}) == 1:
            raise UserError(failures[0].cause)
        return list({job.place: job for job in jobs}.values()), failures

    def _introduce(self, config: RunConfig) -> str:
        """Returns why the run's data cannot be used, if it cannot."""
        try:
            table, folds = self.tables.of(config), self.tables.folds_of(config)
        except UserError as error:
            return cause_of(error)
        sampling = self._sampling[repr(config.dataset)] = judge_sampling(table)
        n_folds = len(folds) - 1  # the last is the final model's
        say = self.listener.note_once
        say(*briefing(table), sampling.caution and f"  {sampling.caution}")
        if table.cohort is not None:
            say(tested_cohort(table, folds[0]))
        elif n_folds < config.cv.folds and not config.cv.score_holdout:
            say(f"  {table.label}: too few labels for {config.cv.folds} folds, so using {n_folds} folds.")
        return ""

    def _stored(self, jobs: list[Job]) -> dict[tuple[str, str], Run]:
        only_key = jobs[0].key if len(jobs) == 1 else None
        return {
            (experiment, run.key): run
            for experiment in {job.config.tracking.experiment for job in jobs}
            for run in read_runs(self.store, experiment, key=only_key)
        }


def _sharing_together(jobs: list[Job]) -> list[Job]:
    by_work: dict[str, list[Job]] = {}
    for job in jobs:
        by_work.setdefault(job.shared_work(), []).append(job)
    return [job for together in by_work.values() for job in together]
