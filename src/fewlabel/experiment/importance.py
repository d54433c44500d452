"""Which columns matter: how far ROC AUC on held-out rows falls when a column, or a view, is shuffled."""

from typing import Any

import numpy as np
import pandas as pd

from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.evaluation.scores import roc_auc
from fewlabel.evaluation.statistics import corrected_t
from fewlabel.recipe.classifier import FewLabelClassifier

_MOST_ROWS = 2000
_SCORED_ROWS, _MOST_SHUFFLES = 300, 10  # a small fold is shuffled several times, until it has given this many rows
_TOP = 5

Falls = dict[str, dict[str, Any]]  # by "column" or "view", and then by name


def falls_in_auc(estimator: FewLabelClassifier, table: Table, fold: Fold, views: dict[str, list[str]]) -> Falls:
    random = np.random.default_rng(fold.seed)
    rows = random.permutation(fold.test)[:_MOST_ROWS]
    X, positive = estimator.encoder_.transform(table.features.iloc[rows]), table.y[rows] == table.schema.positive
    n_shuffles = min(-(-_SCORED_ROWS // len(rows)), _MOST_SHUFFLES)
    donors = X[np.concatenate([random.permutation(len(rows)) for _ in range(n_shuffles)])]
    own = np.tile(X, (n_shuffles, 1))

    def auc(shuffled: list[str]) -> float:
        is_shuffled = table.features.columns.isin(shuffled)[estimator.encoder_.source_]
        risk = estimator.method_.predict_proba(np.where(is_shuffled, donors, own))[:, estimator.decision_.positive]
        return float(np.mean([roc_auc(positive, part) for part in risk.reshape(n_shuffles, -1)]))

    whole, parts = auc([]), {"column": {name: [name] for name in table.features}, "view": views}
    return {kind: {name: whole - auc(names) for name, names in named.items()} for kind, named in parts.items()}


def importance_table(by_fold: Falls, n_folds: int) -> pd.DataFrame:
    """From each fall's values over folds: its mean and 95% interval, and how steadily it is positive and on top."""
    lines = []
    for kind, falls in by_fold.items():
        folds = pd.DataFrame(falls, dtype=float).dropna(how="all")
        is_top = (folds.rank(axis=1, ascending=False) <= (_TOP if kind == "column" else 1)) & (folds > 0)
        for name in folds.mean().sort_values(ascending=False, kind="stable").index:
            mean, low, high, _ = corrected_t(folds[name].to_numpy(), n_folds)
            lines.append((kind, name, mean, low, high, (folds[name] > 0).mean(), is_top[name].mean()))
    columns = ["kind", "name", "fall_in_auc", "low", "high", "share_of_folds_above_0", "share_of_folds_on_top"]
    return pd.DataFrame(lines, columns=columns)
