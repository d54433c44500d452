"""Do synthetic rows help? Paired runs with and without each generator, at ratio 0.1."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.common import REAL, keep, show, table
from fewlabel import (
    CTGAN,
    TVAE,
    AutoSSL,
    Copula,
    FewLabelClassifier,
    FixMatch,
    MeanTeacher,
    Rasco,
    Resample,
    SelfTraining,
)
from fewlabel.data.spec import Labels
from fewlabel.data.splits import Fold, Protocol, make_folds
from fewlabel.data.table import Table
from fewlabel.evaluation import fairness, scores
from fewlabel.evaluation.statistics import across_datasets, corrected_t
from fewlabel.trees import RandomForest

METHODS = {"auto": AutoSSL(), "rasco dt": Rasco(), "self_training rf": SelfTraining(RandomForest())}
SEEDS, FOLDS, RATIO = (1, 2, 3), 2, 0.1
CANDIDATES = [(ratio, epochs) for epochs in (30, 300) for ratio in (0.25, 1.0)]


def _scores(data: Table, fold: Fold, generator: Any, methods: dict[str, Any]) -> list[dict[str, Any]]:
    X, y, positive = data.features.iloc[fold.train], data.y[fold.test], data.schema.positive
    rows = None if generator is None else generator.set_params(random_state=fold.seed).draw(X, fold.y)
    group, found = pd.factorize(data.groups[fold.test])[0], []
    for name, method in methods.items():
        model = FewLabelClassifier(method, positive=positive, random_state=fold.seed).fit(
            X, fold.y, synthetic_rows=rows
        )
        predicted = model.predict(data.features.iloc[fold.test])
        counts = scores.label_scores(scores.confusion(y, predicted, len(data.schema.classes)))
        gaps = fairness.gaps(fairness.group_counts(y == positive, predicted == positive, group, group.max() + 1))
        found.append(
            {"method": name, "accuracy": float(counts["accuracy"]), "f1_macro": float(counts["f1_macro"])} | gaps
        )
    return found


def _tuned(data: Table) -> TVAE:
    """The best candidate for Rasco on the folds of seed 0. They hold the same rows, which can only flatter it."""
    folds, rasco = make_folds(data, Protocol(2), RATIO, 0)[:-1], {"rasco": Rasco()}
    tvaes = [TVAE(ratio=ratio, epochs=epochs) for ratio, epochs in CANDIDATES]
    return max(tvaes, key=lambda tvae: np.mean([_scores(data, fold, tvae, rasco)[0]["f1_macro"] for fold in folds]))


def main() -> None:
    rows = []
    for name in REAL:
        data = table(name)
        generators = {"none": None, "tvae": TVAE(), "tvae tuned": _tuned(data), "ctgan": CTGAN(epochs=100)}
        generators |= {"copula": Copula(), "resample": Resample()}
        print(
            f"{name}: tuned to ratio {generators['tvae tuned'].ratio}, {generators['tvae tuned'].epochs} epochs",
            flush=True,
        )
        for seed, (kind, generator) in itertools.product(SEEDS, generators.items()):
            for number, fold in enumerate(make_folds(data, Protocol(FOLDS), RATIO, seed)[:-1]):
                place = {"dataset": name, "seed": seed, "fold": number, "generator": kind}
                rows += [place | line for line in _scores(data, fold, generator, METHODS)]
    results = keep("generators", rows).set_index(["generator", "method", "dataset", "seed", "fold"])
    change = (results - results.loc["none"]).drop(index="none", level="generator").drop(columns="eo_diff_mean")

    def text(test: Any) -> str:
        return f"{test.mean:+.3f} ({test.low:+.3f} to {test.high:+.3f})"

    for by in (["generator"], ["generator", "method"]):
        means = change.groupby([*by, "dataset"]).mean().groupby(by)
        show(
            "Change from no generator, with 95% intervals over the five datasets",
            means.agg(lambda d: text(across_datasets(d.to_numpy()))),
        )
    by_fold = (
        change["f1_macro"].groupby(["generator", "dataset", "seed", "fold"]).mean().groupby(["generator", "dataset"])
    )
    show(
        "Change in macro F1, with corrected 95% intervals over folds",
        by_fold.agg(lambda d: text(corrected_t(d.to_numpy(), FOLDS))).unstack(),
    )


SETTINGS = {
    "as in the paper": {},
    "fit_on=all": {"fit_on": "all"},
    "keep_classes": {"keep_classes": True},
    "min_confidence=0.8": {"min_confidence": 0.8},
}


def settings() -> None:
    """TVAE's other settings, with 30 labels and 500 synthetic rows, beside a very small real pool and a usual one."""
    methods = {"auto": AutoSSL(), "rasco": Rasco(), "mean_teacher": MeanTeacher(), "fixmatch": FixMatch()}
    _try_settings({name: table(name) for name in REAL}, (20, 300), methods, SETTINGS)


def confirmation() -> None:
    """The most promising of those cases, on six other courses."""
    courses = {
        one: table("oulad", module=one, presentation="2014J") for one in ("AAA", "BBB", "CCC", "EEE", "FFF", "GGG")
    }
    _try_settings(courses, (300,), {"rasco": Rasco()}, {"as in the paper": {}})


def _try_settings(
    tables: dict[str, Table], pools: tuple[int, ...], methods: dict[str, Any], tried: dict[str, Any]
) -> None:
    rows = []
    for (name, data), pool in itertools.product(tables.items(), pools):
        for fold in make_folds(data, Protocol(2), 1.0, 0, Labels(count=30))[:-1]:
            is_kept = (fold.y >= 0) | (np.random.default_rng(0).permutation(len(fold.y)) < pool)
            X, y, test = data.features.iloc[fold.train[is_kept]], fold.y[is_kept], data.features.iloc[fold.test]
            drawn = {key: TVAE(ratio=500 / len(X), random_state=0, **own).draw(X, y) for key, own in tried.items()}
            for method, estimator in methods.items():
                f1 = {}
                for key, synthetic in {"none": None, **drawn}.items():
                    model = FewLabelClassifier(estimator, random_state=fold.seed).fit(X, y, synthetic_rows=synthetic)
                    f1[key] = f1_score(data.y[fold.test], model.predict(test), average="macro")
                case = {"dataset": name, "pool": pool, "method": method}
                rows += [case | {"setting": key, "change": f1[key] - f1["none"]} for key in tried]
    means = keep("generator-settings", rows).groupby(["pool", "method", "setting", "dataset"], sort=False).mean()
    tests = means["change"].groupby(level=[0, 1, 2], sort=False).apply(lambda own: across_datasets(own.to_numpy()))
    show("Change in macro F1, with a 95% interval over the datasets", pd.DataFrame(list(tests), tests.index))
