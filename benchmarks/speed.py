"""CPU time beside `by_hand`, which does the same work with sslearn, SDV and scikit-learn."""

import itertools
import tempfile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from xgboost import XGBClassifier

from benchmarks import by_hand
from benchmarks.common import REAL, cpu_seconds, keep, measured, show, splits, table
from fewlabel import Rasco
from fewlabel.data.splits import Protocol, make_folds
from fewlabel.experiment.fold import run_fold, synthesize
from fewlabel.experiment.from_python import chosen_parts
from fewlabel.trees import XGBFast

_TRAIN = ("-m", "fewlabel", "train", "-m")
_PAPER = ("self_training", "setred", "co_training", "rasco", "rel_rasco", "co_forest", "tri_training", "cobc")
_PAPER_RATIOS = (0.01, 0.05, 0.1, 0.2, 0.3)


def _one_fold(
    dataset: str, ratio: float, method: str, classifier: str, tvae: bool = False, also_alone: bool = False, **cap: Any
) -> dict[str, Any]:
    """Both sides on the first of ten folds. Ours includes its two controls and its own TVAE."""
    cell = {"dataset": dataset, "labeled_ratio": ratio, "method": method, "classifier": classifier}
    cell["generator"] = "tvae" if tvae else "none"
    _, recipe = chosen_parts(method, classifier, "tvae" if tvae else None, None)
    data = table(dataset, **cap)
    fold = make_folds(data, Protocol(), ratio, 0)[0]

    def ours() -> None:
        run_fold(recipe, data, fold, synthesize(recipe, data, fold).rows if tvae else None)

    def method_alone() -> None:
        model = recipe.estimator(data, fold.seed).fit(data.features.iloc[fold.train], fold.y)
        model.assess(data.features.iloc[fold.test])

    ours()  # loads compiled code and libraries
    try:
        theirs = cpu_seconds(by_hand.one_fold, data, fold, method, classifier, tvae)[0]
    except ValueError as error:  # sslearn has known crashes
        print(f"by hand failed on {cell}: {error}")
        theirs = float("nan")
    times = {"by hand": theirs, "ours": cpu_seconds(ours)[0]}
    return cell | times | ({"without controls": cpu_seconds(method_alone)[0]} if also_alone else {})


def _show(name: str, title: str, rows: list[dict[str, Any]]) -> None:
    times = keep(name, rows)
    both = times.dropna()
    show(
        f"{title}. In all: {both['by hand'].sum() / both['ours'].sum():.1f}x",
        times.assign(faster=times["by hand"] / times["ours"]),
        2,
    )


def _in_new_folder(*arguments: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return measured(folder, *arguments)


def readme() -> None:
    _in_new_folder(*_TRAIN, "dataset=student", "method=rasco", "generator=none", "cv.folds=2")  # compiles
    ours = _in_new_folder(*_TRAIN, "dataset=cert,student", "method=rasco,cobc")
    theirs = _in_new_folder("-m", "benchmarks.by_hand")
    _show("readme", "The README sweep, whole process", [{"by hand": theirs.cpu, "ours": ours.cpu}])


def rasco() -> None:
    cells = itertools.product(REAL, ("rasco", "rel_rasco"), ("rf", "hgb"))
    _show("rasco", "Rasco and Rel-Rasco at ratio 0.05", [_one_fold(d, 0.05, m, c) for d, m, c in cells])


def xgb_fast() -> None:
    """Our Rasco over each, and then each alone. XGBoost's only luck is the order of the columns."""
    times, losses = {}, {}
    XGBFast().fit(np.eye(2), [0, 1])  # loads compiled code
    for name in REAL:
        split = next(splits(table(name), 0.05))
        times[name] = {
            kind: cpu_seconds(Rasco(learner, random_state=0).fit, split.X, split.y)[0]
            for kind, learner in (("xgb", XGBClassifier(n_jobs=1)), ("xgb_fast", XGBFast()))
        }
        folds = list(splits(table(name), 1.0))

        def loss(learner: Any, seed: int, folds: list[Any] = folds) -> float:
            order = np.random.default_rng(seed).permutation
            parts = [(one, order(one.X.shape[1])) for one in folds]
            fitted = (learner.fit(one.X[:, own], one.y).predict_proba(one.X_test[:, own]) for one, own in parts)
            return float(np.mean([log_loss(one.y_test, proba) for one, proba in zip(folds, fitted)]))

        ours, theirs = ([loss(learner, seed) for seed in range(4)] for learner in (XGBFast(), XGBClassifier(n_jobs=1)))
        losses[name] = {"xgb_fast": np.mean(ours), "xgb": np.mean(theirs), "deviation of xgb": np.std(theirs, ddof=1)}
    seconds = pd.DataFrame(times).T
    show(f"Rasco at ratio 0.05. In all: {seconds['xgb'].sum() / seconds['xgb_fast'].sum():.1f}x", seconds, 2)
    show("Log loss on all labels, over four orders of the columns", pd.DataFrame(losses).T, 4)


def grid() -> None:
    """Each method over each classifier once; ratios and the generator take turns."""
    cells = enumerate(itertools.product(_PAPER, ("rf", "hgb", "xgb_fast")))
    rows = [_one_fold("mba_kaggle", _PAPER_RATIOS[i % 5], m, c, i % 4 in (1, 2), max_rows=None) for i, (m, c) in cells]
    _show("grid", "24 of the 240 cells of the first paper's grid, on the whole MBA file", rows)


def equal_fits() -> None:
    """The methods for which sslearn makes about as many fits as we do, on data that nothing was tuned on."""
    methods = ("self_training", "co_training", "rasco", "tri_training")
    rows = [
        _one_fold("oulad", 0.1, m, c, also_alone=True, module="FFF", presentation="2014J")
        for m, c in itertools.product(methods, ("dt", "xgb_fast", "xgb"))
    ]
    _show("equal_fits", "Equal numbers of fits, on OULAD FFF 2014J", rows)


def cores() -> None:
    """This one is wall time, so the machine must be idle."""
    sweep = (*_TRAIN, "dataset=oulad", "method=rasco,cobc", "classifier=rf,hgb", "generator=none", "seed=0,1")
    one, two = (_in_new_folder(*sweep, f"n_jobs={n}").wall for n in (1, 2))
    print(f"\nA sweep of 8 runs: {one:.0f} s on one core, {two:.0f} s on two: {one / two:.2f}x")
    print(f"--help: {_in_new_folder('-m', 'fewlabel', '--help').wall:.2f} s")


def main() -> None:
    for part in (readme, rasco, xgb_fast, grid, equal_fits, cores):
        part()
