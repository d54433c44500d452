"""A cluster's jobs, and how the command that sent them learns of their progress: through the disk that they share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from omegaconf import DictConfig

from fewlabel import console
from fewlabel.experiment.recipe import check_recipe
from fewlabel.experiment.runner import Failure, Job, run_jobs
from fewlabel.experiment.workers import Workers, worker_count
from fewlabel.tracking.store import Store

_POLL_SECONDS = 2


def run_pack(packs: list[list[Job]], cores: int, board: Path, config: DictConfig) -> list[Failure]:
    """One job. It adds a line to its own file in `board` for each part of a run that ends."""

    def advance(part: float) -> None:
        # A job outlives a command that was stopped, and with it the board.
        with suppress(OSError), (board / str(config.pack)).open("a") as file:
            file.write(f"{part}\n")

    jobs = packs[config.pack]
    console.quiet_libraries()
    with Workers(worker_count(jobs[0].cell.config["n_jobs"], cores)) as workers:
        for job in jobs:
            check_recipe(job.cell.config)  # imports what the workers need, before they are forked
        return run_jobs(jobs, Store(create=True), workers, advance)


@contextmanager
def watched_board(shared: Path, advance: Callable[[float], None]) -> Iterator[Path]:
    """A new folder in `shared`. What jobs write there is passed on to `advance`."""
    ended = threading.Event()

    def watch(board: Path) -> None:
        shown, last = 0.0, False
        while not last:
            last = ended.wait(_POLL_SECONDS)
            done = sum(float(line) for file in board.iterdir() for line in file.read_text().split("\n")[:-1])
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
