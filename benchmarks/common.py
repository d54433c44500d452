"""What the benchmarks share: the real datasets, their splits, and a clock."""

import functools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from fewlabel.data.encoding import Encoder
from fewlabel.data.spec import DatasetSpec
from fewlabel.data.splits import Protocol, make_folds
from fewlabel.data.table import Table, load_table
from fewlabel.experiment.options import read_option

REAL = ("mba_kaggle", "dropout", "student_por", "xapi", "oulad")
RATIOS = (0.01, 0.05, 0.2)
RESULTS = Path(__file__).parent / "results"


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    seed: int


@functools.cache
def table(name: str, **settings: Any) -> Table:
    """A dataset, capped at a seeded 3,000 rows unless `max_rows` says otherwise."""
    config = read_option("dataset", name)
    return load_table(DatasetSpec(**{**config, "max_rows": 3000, **settings}))


def splits(data: Table, ratio: float, folds: int = 5, seed: int = 0) -> Iterator[Split]:
    for fold in make_folds(data, Protocol(folds), ratio, seed)[:-1]:
        train, test = data.features.iloc[fold.train], data.features.iloc[fold.test]
        encoder = Encoder().fit(train)
        yield Split(encoder.transform(train), fold.y, encoder.transform(test), data.y[fold.test], fold.seed)


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def scored(model: Any, split: Split) -> dict[str, float]:
    seconds, predicted = cpu_seconds(lambda: model.fit(split.X, split.y).predict(split.X_test))
    return {
        "f1_macro": f1_score(split.y_test, predicted, average="macro"),
        "accuracy": accuracy_score(split.y_test, predicted),
        "seconds": seconds,
    }


def show(title: str, figures: pd.DataFrame, digits: int = 3) -> None:
    print(f"\n{title}\n{figures.round(digits).to_string()}", flush=True)


def keep(name: str, rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Every measurement, saved for a closer look."""
    RESULTS.mkdir(exist_ok=True)
    frame = pd.DataFrame(rows)
    frame.to_csv(RESULTS / f"{name}.csv", index=False)
    return frame


class Usage(NamedTuple):
    cpu: float  # seconds, of the process and its workers
    wall: float
    gigabytes: float  # the peak of its largest process


def measured(folder: Path | str, *arguments: str) -> Usage:
    """Run Python with these arguments in `folder`."""
    start, path = time.perf_counter(), os.pathsep.join([str(RESULTS.parents[1]), *sys.path])
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, env=os.environ | {"PYTHONPATH": path}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"python {' '.join(arguments)} failed")
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1e6)
