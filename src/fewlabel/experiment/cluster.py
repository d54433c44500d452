"""A cluster's jobs, and how the command that sent them learns of their progress: through the disk that they share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from fewlabel.experiment.events import Advance, Failure
from fewlabel.experiment.job import Job
from fewlabel.experiment.runner import Runner
from fewlabel.experiment.tables import Tables
from fewlabel.experiment.workers import Workers, worker_count
from fewlabel.tracking.store import Store

_POLL_SECONDS = 2


def run_batch(jobs: list[Job], cores: int, progress_file: Path) -> list[Failure]:
    """One job of a cluster. It adds a line to `progress_file` for each part of a run that ends."""

    def advance(part: float) -> None:
        # A job outlives a command that was stopped, and with it the file's folder.
        with suppress(OSError), progress_file.open("a") as file:
            file.write(f"{part}\n")

    with threadpool_limits(1), Workers(worker_count(jobs[0].config.n_jobs, cores)) as workers:
        return Runner(Store(create=True), Tables(), workers, advance).run(jobs)


@contextmanager
def watched_progress(shared: Path, advance: Advance) -> Iterator[Path]:
    """A new folder in `shared`. What jobs write there is passed on to `advance`."""
    ended = threading.Event()

    def watch(folder: Path) -> None:
        shown, is_last = 0.0, False
        while not is_last:
            is_last = ended.wait(_POLL_SECONDS)
            whole_lines = [line for file in folder.iterdir() for line in file.read_text().split("\n")[:-1]]
            done = sum(map(float, whole_lines))
            advance(done - shown)
            shown = done

    shared.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="progress-", dir=shared.resolve(), ignore_cleanup_errors=True) as folder:
        watcher = threading.Thread(target=watch, args=[Path(folder)], daemon=True)
        watcher.start()
        try:
            yield Path(folder)
        finally:
            ended.set()
            watcher.join()
