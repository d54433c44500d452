"""Imputing, one-hot encoding and scaling. Its state is plain numbers and names, so saved models last."""

from collections import Counter
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array
from fewlabel.reading.cells import is_category


def _numbers(cells: pd.Series) -> Array:
    return cells.to_numpy() if cells.dtype == np.float64 else cells.to_numpy(float, na_value=np.nan)


def _coded(cells: pd.Series) -> tuple[Array, list[str]]:
    """Each cell's place among the distinct values, or -1 for a blank; and those values as text."""
    codes, distinct = pd.factorize(cells.to_numpy() if cells.dtype == object else cells)  # an array is quicker
    return codes, [str(value) for value in distinct]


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
        self.flagged_: list[bool] = []
        for _, cells in X.items():
            if is_category(cells):
                codes, texts = _coded(cells)
                counts: Counter[str] = Counter()
                for text, count in zip(texts, np.bincount(codes[codes >= 0]).tolist()):
                    counts[text] += count  # 1 and "1" are one category
                levels, n_known = sorted(counts), counts.total()
                self.fill_.append(max(levels, key=counts.__getitem__, default=""))
                self.scale_.append(1.0)
                self.levels_.append(levels)
            else:
                values = _numbers(cells)
                known = values[~np.isnan(values)]
                mean, n_known = float(known.mean()) if len(known) else 0.0, len(known)
                varies = (known != known[:1]).any()
                self.fill_.append(mean)
                self.scale_.append(float(np.sqrt(((known - mean) ** 2).sum() / len(X))) if varies else 1.0)
                self.levels_.append(None)
            self.flagged_.append(self.flag_missing and bool(n_known < len(X)))
        widths = [(1 if levels is None else len(levels)) + flag for levels, flag in zip(self.levels_, self.flagged_)]
        self.source_ = np.repeat(np.arange(len(widths)), widths)  # the input column behind each output column
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        encoded, at = np.zeros((len(X), len(self.source_))), 0
        for (_, cells), fill, scale, levels, flagged in zip(
            X.items(), self.fill_, self.scale_, self.levels_, self.flagged_
        ):
            if levels is None:
                values = _numbers(cells)
                blank = np.isnan(values)
                encoded[:, at] = np.where(blank, 0, (values - fill) / scale)
            else:
                codes, texts = _coded(cells)
                place = {level: i for i, level in enumerate(levels)}
                blank, level = codes < 0, np.array([place.get(str(text), -1) for text in (*texts, fill)])[codes]
                encoded[level >= 0, at + level[level >= 0]] = 1
            at += 1 if levels is None else len(levels)
            if flagged:
                encoded[:, at] = blank
                at += 1
        return encoded
