"""Our ten methods beside sslearn's, on the same splits, each over the MOOC paper's base learner."""

import itertools
from typing import Any

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fewlabel
from benchmarks.common import RATIOS, REAL, RESULTS, keep, scored, show, splits, table
from fewlabel.methods.sslearn_peer import SslearnPeer

METHODS = {
    "self_training": fewlabel.SelfTraining,
    "setred": fewlabel.Setred,
    "co_training": fewlabel.CoTraining,
    "cobc": fewlabel.CoBC,
    "democratic": fewlabel.DemocraticCoLearning,
    "rasco": fewlabel.Rasco,
    "rel_rasco": fewlabel.RelRasco,
    "co_forest": fewlabel.CoForest,
    "tri_training": fewlabel.TriTraining,
    "de_tri_training": fewlabel.DeTriTraining,
}


def peer(name: str, seed: int) -> Any:
    base = KNeighborsClassifier(3) if name == "setred" else DecisionTreeClassifier()
    return SslearnPeer(base, name=name, random_state=seed)


def _side(side: str) -> pd.DataFrame:
    rows = []
    for dataset, ratio in itertools.product(REAL, RATIOS):
        for (fold, split), name in itertools.product(enumerate(splits(table(dataset), ratio)), METHODS):
            model = METHODS[name](random_state=split.seed) if side == "ours" else peer(name, split.seed)
            cell = {"dataset": dataset, "ratio": ratio, "fold": fold, "method": name, "side": side}
            rows.append(cell | scored(model, split))
    return keep(f"methods_{side}", rows)


def main() -> None:
    _side("sslearn")
    ours()


def ours() -> None:
    """Our side again, beside the figures that `main` saved for sslearn's, which take half an hour."""
    results = pd.concat([_side("ours"), pd.read_csv(RESULTS / "methods_sslearn.csv")])
    cells = results.groupby(["method", "side", "dataset", "ratio"]).mean(numeric_only=True)
    means = cells.groupby(["method", "side"]).mean().unstack().drop(columns="fold").loc[list(METHODS)]
    means["f1 gain"] = means["f1_macro", "ours"] - means["f1_macro", "sslearn"]
    means["faster"] = means["seconds", "sslearn"] / means["seconds", "ours"]
    show("Mean over five datasets and three ratios, five folds each", means)
