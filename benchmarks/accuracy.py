"""method=auto beside the papers' set-ups, with its ablations."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import RATIOS, REAL, Split, keep, scored, show, splits, table
from fewlabel import AutoSSL, Supervised
from fewlabel.data.hiding import hide_labels
from fewlabel.evaluation.scores import reliability
from fewlabel.methods.sslearn_peer import SslearnPeer
from fewlabel.trees import RandomForest

# The papers' strongest set-ups on the five datasets.
PEERS = ("rel_rasco", "rasco", "co_forest")
ABLATIONS = {
    "auto": {},
    "auto, no pseudo-labels": {"pseudo_weight": 0},
    "auto, no column weights": {"weigh_columns": False},
    "auto, no share matching": {"match_shares": False},
}


def _bundled(name: str, ratio: float) -> Iterator[Split]:
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    for seed, (train, test) in enumerate(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)):
        scale, labels = StandardScaler().fit(X[train]), hide_labels(y[train], ratio, np.random.default_rng(seed))
        yield Split(scale.transform(X[train]), labels, scale.transform(X[test]), y[test], seed)


def _cells() -> Iterator[tuple[str, str, float, Iterator[Split]]]:
    for ratio in RATIOS:
        for name in REAL:
            yield "five", name, ratio, itertools.chain(*(splits(table(name), ratio, seed=seed) for seed in (0, 10)))
        yield "other", "student_mat", ratio, splits(table("student_mat"), ratio)
        for module, presentation, k in (("FFF", "2014J", 1), ("EEE", "2013J", 2)):
            course = table("oulad", module=module, presentation=presentation, k=k)
            yield "other", f"oulad {module}", ratio, splits(course, ratio)
        for name in ("breast_cancer", "wine", "digits"):
            yield "other", name, ratio, _bundled(name, ratio)


def _measures(split: Split) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, settings in ABLATIONS.items():
        model = AutoSSL(random_state=split.seed, **settings)
        yield name, scored(model, split) | {"proba": model.predict_proba(split.X_test)[:, 0]}
    known = split.y >= 0
    yield (
        "auto, no unlabelled rows",
        scored(AutoSSL(random_state=split.seed), split._replace(X=split.X[known], y=split.y[known])),
    )
    yield "forest on the labels", scored(Supervised(RandomForest(), random_state=split.seed), split)
    for name in PEERS:
        try:
            yield (
                f"sslearn {name} dt",
                scored(SslearnPeer(DecisionTreeClassifier(), name=name, random_state=split.seed), split),
            )
        except ValueError:  # Rel-Rasco crashes with one label a class
            yield f"sslearn {name} dt", {"f1_macro": np.nan}


def main() -> None:
    rows, calibration = [], []
    for group, dataset, ratio, parts in _cells():
        said, happened = [], []
        for split in parts:
            for name, measures in _measures(split):
                if (proba := measures.pop("proba", None)) is not None and name == "auto":
                    said, happened = [*said, *proba], [*happened, *(split.y_test == 0)]
                rows.append({"group": group, "dataset": dataset, "ratio": ratio, "setup": name} | measures)
        sizes, mean, share = reliability(np.array(happened), np.array(said))
        calibration.append({"dataset": dataset, "ratio": ratio, "error": np.average(abs(mean - share), weights=sizes)})
    for group, results in keep("accuracy", rows).groupby("group"):
        cells = results.groupby(["setup", "dataset", "ratio"], sort=False).mean(numeric_only=True)
        means = cells.groupby("setup", sort=False).mean()
        by_dataset = cells["f1_macro"].groupby(["setup", "dataset"], sort=False).mean().unstack()
        show(f"The {group} datasets: means over ratios {RATIOS}, then macro F1 by dataset", means.join(by_dataset))
    show(
        "Calibration error of auto, for the first class",
        pd.DataFrame(calibration).pivot_table("error", "dataset", "ratio"),
    )
