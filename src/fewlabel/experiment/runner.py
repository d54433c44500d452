"""Run jobs: their folds go to the workers while earlier runs are being stored."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from typing import NamedTuple

from fewlabel.data.splits import Fold
from fewlabel.errors import UserError, one_line
from fewlabel.experiment.events import Advance, Failure
from fewlabel.experiment.fold import FoldResult, Synthetic, run_fold, synthesize
from fewlabel.experiment.job import Job
from fewlabel.experiment.record import run_record
from fewlabel.experiment.row_predictions import write_predictions
from fewlabel.experiment.summary import summarise
from fewlabel.experiment.tables import Tables
from fewlabel.experiment.workers import Workers
from fewlabel.tracking.runs import Run, keep_first, read_runs, write_run
from fewlabel.tracking.store import Store, StoreError

_QUEUED_FOLDS_A_WORKER = 2  # enough that none waits while a run is being stored


@dataclass
class _Started:
    job: Job
    folds: list[Fold] = field(default_factory=list)
    synthetic: list[Synthetic] = field(default_factory=list)
    results: list[Future[FoldResult]] = field(default_factory=list)
    error: Exception | None = None


class _SharedWork(NamedTuple):
    name: str
    folds: list[Fold]
    synthetic: list[Future[Synthetic]]


def cause_of(error: Exception) -> str:
    if isinstance(error, BrokenProcessPool):
        return "A worker process died, perhaps for lack of memory. Try a smaller n_jobs."
    text = one_line(error)[:600]
    return text if isinstance(error, UserError) else f"{type(error).__name__}: {text}"


class Runner:
    def __init__(self, store: Store, tables: Tables, workers: Workers, advance: Advance) -> None:
        self.store, self.tables, self.workers, self.advance = store, tables, workers, advance
        self._shared: _SharedWork | None = None

    def run(self, jobs: list[Job]) -> list[Failure]:
        """Jobs that share work should be next to each other."""
        failures = []
        for started in self._in_flight(jobs):
            try:
                self._store(started)
            except StoreError:
                raise  # no later run could be stored either
            except Exception as error:
                failures.append(Failure(started.job.config.name(), cause_of(error)))
                for result in started.results:
                    result.cancel()
        return failures

    def _in_flight(self, jobs: list[Job]) -> Iterator[_Started]:
        """Start jobs just far enough ahead to keep the workers busy, so memory stays flat and little is ever lost."""
        waiting: deque[_Started] = deque()
        for job in jobs:
            waiting.append(self._start(job))
            while waiting and self._may_store_first(waiting):
                yield waiting.popleft()
        yield from waiting

    def _may_store_first(self, waiting: deque[_Started]) -> bool:
        first, *later = waiting
        enough_queued = sum(len(started.results) for started in later) >= _QUEUED_FOLDS_A_WORKER * self.workers.count
        return enough_queued or all(result.done() for result in first.results)

    def _start(self, job: Job) -> _Started:
        started, tracking = _Started(job), job.config.tracking
        try:
            table = self.tables.of(job.config)
            _, started.folds, synthetic = self._shared_work(job)
            fitted = started.folds if tracking.models else started.folds[:-1]
            for number, fold in enumerate(fitted):
                rows = synthetic[number].result().rows if synthetic else None
                result = self.workers.submit(
                    run_fold, job.recipe, table, fold, rows, tracking.store_rows, job.config.importance
                )
                result.add_done_callback(lambda _: self.advance(1 / len(fitted)))
                started.results.append(result)
            started.synthetic = [future.result() for future in synthetic]
        except Exception as error:
            started.error, self._shared = error, None
            self.advance(1 - len(started.results) / max(len(started.folds), 1))
        return started

    def _shared_work(self, job: Job) -> _SharedWork:
        """The folds and their synthetic rows: the last job's, if they are the same."""
        if self._shared is None or self._shared.name != job.shared_work():
            table, folds = self.tables.of(job.config), self.tables.folds_of(job.config)
            to_draw = [] if job.recipe.generator is None else folds
            synthetic = [self.workers.submit(synthesize, job.recipe, table, fold) for fold in to_draw]
            self._shared = _SharedWork(job.shared_work(), folds, synthetic)
        return self._shared

    def _store(self, started: _Started) -> None:
        if started.error:
            raise started.error
        config, results = started.job.config, [future.result() for future in started.results]
        table = self.tables.of(config)
        summary = summarise(table, started.folds, results, started.synthetic, config)
        if started.job.predictions_file:
            write_predictions(started.job, table, started.folds, results)
        decoder = started.synthetic[-1].decoder if started.synthetic else None
        if self._copies(started.job):
            return
        write_run(self.store, config.tracking.experiment, run_record(started.job, table, summary, results[-1], decoder))
        if len(copies := self._copies(started.job)) > 1:
            keep_first(self.store, copies)

    def _copies(self, job: Job) -> list[Run]:
        return read_runs(self.store, job.config.tracking.experiment, key=job.key) if job.is_needed_once else []
