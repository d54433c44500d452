"""Our trees beside scikit-learn's."""

import functools
import itertools
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, log_loss

from benchmarks.by_hand import base_learner
from benchmarks.common import REAL, cpu_seconds, keep, show, splits, table
from fewlabel.trees import DecisionTree, GradientBoosting, RandomForest

OURS = {"dt": DecisionTree, "rf": RandomForest, "hgb": GradientBoosting}
SHAPES = ((20, 5), (20, 500), (1000, 5), (1000, 500), (10_000, 50), (100_000, 5), (100_000, 500))


def _pair(name: str, seed: int, **settings: Any) -> dict[str, Any]:
    return {
        "ours": OURS[name](random_state=seed, **settings),
        "sklearn": base_learner(name).set_params(random_state=seed, **settings),
    }


def speed() -> None:
    rows = []
    for n_rows, n_columns in SHAPES:
        X, y = make_classification(2 * n_rows, n_columns, n_informative=min(n_columns - 2, 10), random_state=0)
        repeats = 5 if n_rows * n_columns <= 10_000 else 1
        for name in OURS:
            # At 100,000 rows scikit-learn needs many minutes for 100 trees, so both sides grow 10.
            settings = {"n_estimators": 10} if name == "rf" and n_rows == 100_000 else {}
            OURS[name]().fit(X[:50], y[:50]).predict_proba(X[:50])  # loads compiled code
            line: dict[str, Any] = {"rows": n_rows, "columns": n_columns, "learner": name}
            for side, model in _pair(name, 0, **settings).items():
                steps = {
                    "fit": functools.partial(model.fit, X[:n_rows], y[:n_rows]),
                    "predict": functools.partial(model.predict_proba, X[n_rows:]),
                }
                line |= {
                    f"{side} {step}": min(cpu_seconds(work)[0] for _ in range(repeats)) for step, work in steps.items()
                }
            rows.append(line)
    times = keep("trees_speed", rows)
    for step in ("fit", "predict"):
        times[f"{step} faster"] = times[f"sklearn {step}"] / times[f"ours {step}"]
    show("CPU seconds on continuous columns", times, 4)


def quality() -> None:
    rows = []
    for dataset in REAL:
        for split in splits(table(dataset), 1.0, folds=3):
            for name, seed in [*itertools.product(("dt", "rf"), range(5)), ("hgb", 0)]:
                for side, model in _pair(name, seed).items():
                    proba = np.clip(model.fit(split.X, split.y).predict_proba(split.X_test), 1e-3, 1)
                    scores = {"accuracy": accuracy_score(split.y_test, proba.argmax(axis=1))}
                    scores["log loss"] = log_loss(split.y_test, proba / proba.sum(axis=1, keepdims=True))
                    rows.append({"learner": name, "dataset": dataset, "side": side, "seed": seed} | scores)
    by_seed = keep("trees_quality", rows).groupby(["learner", "dataset", "side", "seed"]).mean()
    show(
        "Mean and deviation over seeds, three folds",
        by_seed.groupby(["learner", "dataset", "side"]).agg(["mean", "std"]).unstack(),
        4,
    )


def main() -> None:
    speed()
    quality()
