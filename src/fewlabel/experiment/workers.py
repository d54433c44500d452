"""Worker processes that stay alive across runs, one thread each."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.queues import SimpleQueue
from typing import Any

import joblib
from threadpoolctl import threadpool_limits


def worker_count(n_jobs: int, cores: int | None = None) -> int:
    """`cores` is what a cluster's job was given."""
    allowed = cores or int(os.environ.get("SLURM_CPUS_PER_TASK", 0)) or None
    return min(joblib.cpu_count() if n_jobs == -1 else n_jobs, allowed or sys.maxsize)


class Workers(Executor):
    """With one worker, tasks run in this process. A pool whose worker died is replaced at the next task."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool: ProcessPoolExecutor | None = None
        self._started: SimpleQueue[int] | None = None  # each worker says its process id here

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self.count == 1:
            future: Future[Any] = Future()
            try:
                future.set_result(task(*args, **kwargs))
            except Exception as error:
                future.set_exception(error)
            return future
        if self._pool is None:
            # A forked worker starts with torch and SDV already imported. Elsewhere forking is unsafe.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._started = context.SimpleQueue()
            self._pool = ProcessPoolExecutor(self.count, context, _start, (self._started,))
        try:
            return self._pool.submit(task, *args, **kwargs)
        except BrokenProcessPool:
            self.shutdown()
            return self.submit(task, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stops at once: whatever is still running is no longer wanted."""
        if self._pool is None or self._started is None:
            return
        ours = set()
        while not self._started.empty():
            ours.add(self._started.get())
        for process in multiprocessing.active_children():
            if process.pid in ours:
                process.kill()
        self._pool.shutdown(wait=wait, cancel_futures=True)
        self._pool = None


def _start(started: SimpleQueue[int]) -> None:
    started.put(os.getpid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threadpool_limits(1)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
