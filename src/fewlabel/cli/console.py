"""What the user sees while a command runs."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from fewlabel.errors import redact


def say(text: str, file: TextIO | None = None) -> None:
    """Names come from users' files, so control characters are shown and not obeyed."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", redact(text)), file=file or sys.stdout, flush=True)


def quiet_libraries() -> None:
    """No library noise, and one thread a process. It must run before NumPy is imported to take full effect."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"


@contextmanager
def progress(runs: int) -> Iterator[Callable[[float], None]]:
    """A bar with the time left. The function that it yields advances it by a part of a run."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = (
        BarColumn(),
        "{task.completed:.1f}/{task.total} runs",
        TimeElapsedColumn(),
        "left",
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=Console(stderr=True),
        refresh_per_second=2,
        speed_estimate_period=1800,  # runs differ a hundredfold in length
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=runs)
        yield lambda part: bar.advance(task, part + 1e-12)
