"""Time and memory on large generated tables. Each measurement is a process of its own."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.common import cpu_seconds, keep, measured, show
from benchmarks.methods import METHODS
from fewlabel.trees import DecisionTree


def _fit(name: str, n_unlabelled: int) -> None:
    X, y = make_classification(500 + n_unlabelled, 30, n_informative=10, random_state=0)
    y[500:] = -1
    method = METHODS[name](estimator=DecisionTree(), random_state=0)
    method.fit(X[:600], y[:600])  # loads compiled code
    Path("seconds").write_text(str(cpu_seconds(method.fit, X, y)[0]))


def methods() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in METHODS:
            for size in (50_000, 500_000):
                usage = measured(folder, "-m", "benchmarks.scale", name, str(size))
                seconds = float(Path(folder, "seconds").read_text())
                rows.append({"method": name, "rows": size, "seconds": seconds, "GB": usage.gigabytes})
    show("500 labels and 30 columns, over dt", keep("scale", rows).pivot(index="method", columns="rows"), 2)


def _course(n_rows: int, n_labels: int) -> pd.DataFrame:
    X, y = make_classification(n_rows, 24, n_informative=10, weights=[0.75], random_state=0)
    course = pd.DataFrame((50 + 10 * X).round(2), columns=[f"Quiz {i}" for i in range(24)])
    for i, name in enumerate(("Campus", "Programme", "Gender")):
        course[name] = pd.qcut(course.pop(f"Quiz {i}"), 6 // (i + 1), labels=False).map(f"{name} {{}}".format)
    outcome = pd.Series(np.where(y, "dropout", "completed")).where(course.index < n_labels)
    return course.assign(StudentID=course.index.map("{:08}".format), Outcome=outcome)


def commands() -> None:
    """Wall time, so the machine must be idle."""
    roles = ("path=course.csv", "target=Outcome", "positive=dropout", "sensitive=Gender", "id=StudentID")
    steps = {
        "train, 100,000 rows": ("train", "dataset=file", *(f"dataset.{role}" for role in roles)),
        "register": ("register", "--name", "course"),
        "predict, 1,000,000 rows": ("predict", "models:/course@champion", "term.csv", "--out", "list.csv"),
    }
    with tempfile.TemporaryDirectory() as folder:
        measured(folder, "-m", "benchmarks.scale", "files", "0")  # elsewhere, or its memory would be inherited
        rows = [{"command": name} | measured(folder, "-m", "fewlabel", *step)._asdict() for name, step in steps.items()]
    show("A course of 26 columns with 1,000 labels", keep("commands", rows), 1)


def main() -> None:
    methods()
    commands()


if __name__ == "__main__":
    if sys.argv[1] == "files":
        term = _course(1_000_000, 1000)
        term.head(100_000).to_csv("course.csv", index=False)
        term.drop(columns="Outcome").to_csv("term.csv", index=False)
    else:
        _fit(sys.argv[1], int(sys.argv[2]))
