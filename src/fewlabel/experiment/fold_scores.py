"""The scores of one set of predictions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.table import Table
from fewlabel.evaluation import fairness, scores
from fewlabel.experiment.fold import Predictions
from fewlabel.experiment.own_metrics import OwnMetric

_JACKKNIFE_PARTS = 20


def group_counts(table: Table, groups: Array, rows: Array, predicted: Array) -> tuple[Array, list[str]]:
    # In reverse order of name, which puts a protected group before "(everyone else)".
    names = sorted(pd.Series(groups[rows]).dropna().unique(), key=str.casefold, reverse=True)
    group, positive = pd.Index(names, dtype=object).get_indexer(groups[rows]), table.schema.positive
    return fairness.group_counts(table.y[rows] == positive, predicted == positive, group, len(names)), names


def fold_scores(table: Table, rows: Array, seen: Predictions, own: Sequence[OwnMetric]) -> dict[str, float]:
    y, classes, positive = table.y[rows], table.schema.classes, table.schema.positive
    counts = scores.confusion(y, seen.predicted, len(classes))
    found = {name: float(value) for name, value in scores.label_scores(counts).items()}
    found["roc_auc"] = scores.roc_auc(y == positive, seen.priority)
    found["pr_auc"] = scores.pr_auc(y == positive, seen.priority)
    found |= scores.class_scores(counts, positive)
    if table.groups is not None:
        found |= fairness.gaps(group_counts(table, table.groups, rows, seen.predicted)[0])
    return found | {metric.name: metric(y, seen.predicted, seen.score, classes, positive) for metric in own}


def hidden_scores(table: Table, rows: Array, seen: Predictions | None) -> dict[str, float]:
    """On the training rows whose labels were hidden, if there are any."""
    if seen is None:
        return {}
    found = scores.label_scores(scores.confusion(table.y[rows], seen.predicted, len(table.schema.classes)))
    auc = scores.roc_auc(table.y[rows] == table.schema.positive, seen.priority)
    return {
        "hidden_accuracy": float(found["accuracy"]),
        "hidden_f1_macro": float(found["f1_macro"]),
        "hidden_roc_auc": auc,
    }


def jackknife(table: Table, rows: Array, seen: Predictions, own: Sequence[OwnMetric]) -> dict[str, list[float]]:
    """Where there is one test set and no folds: for each score, values that can be tested like independent folds.

    Each comes from leaving one part of the students out. They average to the score, and every run has the same parts.
    """
    student = np.unique(rows if table.person is None else table.person[rows], return_inverse=True)[1]
    n_students = int(student.max()) + 1
    n_parts = min(_JACKKNIFE_PARTS, n_students)
    part = (np.random.default_rng(0).permutation(n_students) % n_parts)[student]
    kept = [part != left_out for left_out in range(n_parts)] if n_parts > 1 else []
    without = pd.DataFrame(
        [fold_scores(table, rows[some], Predictions._make(a[some] for a in seen), own) for some in kept]
    )
    whole = pd.Series(fold_scores(table, rows, seen, own))
    return (whole - (n_parts - 1) * (without - without.mean())).to_dict("list")
