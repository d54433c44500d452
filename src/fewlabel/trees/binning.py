"""Turn columns of numbers into small integers, so that a split search is a histogram."""

from typing import NamedTuple

import numpy as np
from numba import njit

from fewlabel.arrays import Array

MAX_BINS = 255


class Bins(NamedTuple):
    """Column `f` owns the slots `offset[f]:offset[f + 1]`. The last of them is for missing values."""

    codes: Array  # (rows, columns): each value's slot, counted from its column's offset
    offset: Array
    low: Array  # the smallest and the largest training value of each slot; NaN if it has none
    high: Array


def bin_columns(X: Array, max_bins: int = MAX_BINS) -> Bins:
    """One bin for each distinct value, or `max_bins` bins of about equal count where there are more."""
    n_rows, n_columns = X.shape
    slots = n_columns * (min(max_bins, n_rows) + 1)
    codes = np.empty((n_columns, n_rows), np.uint8)
    offset, low, high = np.zeros(n_columns + 1, np.uint32), np.empty(slots), np.empty(slots)
    for first in range(0, n_columns, 32):  # a few columns at a time bounds the sorted copy
        columns = np.ascontiguousarray(X[:, first : first + 32].T)
        _bin(columns, np.sort(columns), max_bins, codes[first:], offset[first:], low, high)
    return Bins(np.ascontiguousarray(codes.T), offset, low[: offset[-1]], high[: offset[-1]])


@njit(cache=True)
def _bin(
    columns: Array, ordered: Array, max_bins: int, codes: Array, offset: Array, low: Array, high: Array
) -> None:
    for f in range(len(columns)):
        values, first = ordered[f], np.int64(offset[f])
        known = distinct = 0
        while known < len(values) and not np.isnan(values[known]):
            distinct += known == 0 or values[known] != values[known - 1]
            known += 1
        used = 0
        for i in range(known):
            if i == 0 or (
                values[i] != values[i - 1] and (distinct <= max_bins or i * max_bins >= used * known)
            ):
                low[first + used] = values[i]
                used += 1
            high[first + used - 1] = values[i]
        low[first + used] = high[first + used] = np.nan if known == len(values) else np.inf
        offset[f + 1] = first + used + 1
        for i in range(len(values)):
            value, at, span = columns[f, i], first, used
            while span > 1:  # binary search without branches to mispredict
                half = span >> 1
                at += half * (low[np.uint64(at + half)] <= value)
                span -= half
            codes[f, i] = used if np.isnan(value) else at - first
