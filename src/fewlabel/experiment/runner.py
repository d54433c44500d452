"""Run cells: their folds go to the workers while earlier runs are being stored."""

import functools
import json
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from typing import NamedTuple

from fewlabel.data.splits import Fold
from fewlabel.errors import UserError
from fewlabel.experiment.fold import FoldResult, Synthetic, run_fold, synthesize
from fewlabel.experiment.planner import Cell
from fewlabel.experiment.recipe import folds_of, table_of
from fewlabel.experiment.record import run_record
from fewlabel.experiment.summary import summarise
from fewlabel.experiment.workers import Workers
from fewlabel.tracking.runs import write_run
from fewlabel.tracking.store import Store, StoreError


class Job(NamedTuple):
    cell: Cell
    key: str
    cautions: list[str]

    def shared_work(self) -> str:
        """Equal for jobs that have the same folds and the same synthetic rows."""
        return json.dumps([self.cell.config[key] for key in ("dataset", "cv", "seed", "labeled_ratio", "generator")])


class Failure(NamedTuple):
    name: str
    cause: str


@dataclass
class _Started:
    job: Job
    folds: list[Fold] = field(default_factory=list)
    synthetic: list[Synthetic] = field(default_factory=list)
    results: list[Future[FoldResult]] = field(default_factory=list)
    error: Exception | None = None


def cause_of(error: Exception) -> str:
    if isinstance(error, BrokenProcessPool):
        return "A worker process died, perhaps for lack of memory. Try a smaller n_jobs."
    text = " ".join(str(error).split())[:600]
    return text if isinstance(error, UserError) else f"{type(error).__name__}: {text}"


def run_jobs(jobs: list[Job], store: Store, workers: Workers, advance: Callable[[float], None]) -> list[Failure]:
    """Jobs that share work should be next to each other. `advance` hears of each part of a run that ends."""
    failures = []
    for started in _in_flight(jobs, workers, advance):
        try:
            _store(started, store)
        except StoreError:
            raise  # no later run could be stored either
        except Exception as error:
            failures.append(Failure(started.job.cell.name(), cause_of(error)))
            for result in started.results:
                result.cancel()
    return failures


def _in_flight(jobs: list[Job], workers: Workers, advance: Callable[[float], None]) -> Iterator[_Started]:
    """Start jobs just far enough ahead to keep the workers busy, so memory stays flat and little is ever lost."""

    @functools.lru_cache(maxsize=1)
    def shared(_: str) -> tuple[list[Fold], list[Future[Synthetic]]]:
        folds = folds_of(config)
        return folds, [workers.submit(synthesize, config, table_of(config), f) for f in folds if config["generator"]]

    def count(part: float, _: object) -> None:
        advance(part)

    waiting: deque[_Started] = deque()
    for job in jobs:
        config, started = job.cell.config, _Started(job)
        try:
            started.folds, drawn = shared(job.shared_work())
            fitted = started.folds if config["tracking"]["models"] else started.folds[:-1]
            for number, fold in enumerate(fitted):
                rows = drawn[number].result().rows if drawn else None
                started.results.append(workers.submit(run_fold, config, table_of(config), fold, rows))
                started.results[-1].add_done_callback(functools.partial(count, 1 / len(fitted)))
            started.synthetic = [future.result() for future in drawn]
        except Exception as error:
            started.error = error
            shared.cache_clear()
            advance(1 - len(started.results) / max(len(started.folds), 1))
        waiting.append(started)
        while waiting and (
            sum(len(later.results) for later in list(waiting)[1:]) >= 2 * workers.count
            or all(result.done() for result in waiting[0].results)
        ):
            yield waiting.popleft()
    yield from waiting


def _store(started: _Started, store: Store) -> None:
    if started.error:
        raise started.error
    (cell, key, cautions), results = started.job, [future.result() for future in started.results]
    table = table_of(cell.config)
    summary = summarise(table, started.folds, results, started.synthetic, cell.config["top_k"])
    decoder = started.synthetic[-1].decoder if started.synthetic else None
    record = run_record(cell, key, table, summary, cautions, results[-1].model, decoder)
    write_run(store, cell.config["tracking"]["experiment"], record)
