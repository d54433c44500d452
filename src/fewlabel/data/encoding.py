"""Imputing, one-hot encoding and scaling. Its state is plain numbers and names, so saved models last."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array


def is_category(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "iufb"


class Encoder(BaseEstimator):
    """Numbers get their mean where blank and are standardised. Categories get their mode and one column each.

    An unseen category is all zeros. With `flag_missing`, a column that has blanks gains one that marks them,
    since a grade that was never given says much.
    """

    def __init__(self, flag_missing: bool = False) -> None:
        self.flag_missing = flag_missing

    def fit(self, X: pd.DataFrame) -> Self:
        self.fill_: list[float | str] = []
        self.scale_: list[float] = []
        self.levels_: list[list[str] | None] = []
        self.flagged_ = [self.flag_missing and bool(cells.isna().any()) for _, cells in X.items()]
        for _, cells in X.items():
            if is_category(cells):
                counts = cells.dropna().astype(str).value_counts().sort_index()
                fill, scale, levels = counts.idxmax() if len(counts) else "", 1.0, list(counts.index)
            else:
                known = cells.dropna().to_numpy(float)
                fill, levels = float(known.mean()) if len(known) else 0.0, None
                scale = float(np.sqrt(((known - fill) ** 2).sum() / len(cells))) if (known != known[:1]).any() else 1.0
            self.fill_.append(fill)
            self.scale_.append(scale)
            self.levels_.append(levels)
        widths = [(1 if levels is None else len(levels)) + flag for levels, flag in zip(self.levels_, self.flagged_)]
        self.source_ = np.repeat(np.arange(len(widths)), widths)  # the input column behind each output column
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        encoded, at = np.zeros((len(X), len(self.source_))), 0
        for (_, cells), fill, scale, levels, flagged in zip(
            X.items(), self.fill_, self.scale_, self.levels_, self.flagged_
        ):
            if levels is None:
                values = cells.to_numpy(float, na_value=np.nan)
                blank = np.isnan(values)
                encoded[:, at] = np.where(blank, 0, (values - fill) / scale)
            else:
                codes, distinct = pd.factorize(cells)
                place = {level: i for i, level in enumerate(levels)}
                blank, level = codes < 0, np.array([place.get(str(v), -1) for v in (*distinct, fill)])[codes]
                encoded[level >= 0, at + level[level >= 0]] = 1
            at += 1 if levels is None else len(levels)
            if flagged:
                encoded[:, at] = blank
                at += 1
        return encoded
