"""Turn columns of numbers into small integers, so that a split search is a histogram."""

from typing import NamedTuple

import numpy as np
from numba import njit

from fewlabel.arrays import Array

MAX_BINS = 255  # with the slot for missing values, a code fits in one byte
_COLUMNS_AT_ONCE = 32  # a few columns at a time bounds the sorted copy
_ROWS_TO_FIND_COMMONEST = 500  # a wrong guess at a column's commonest slot costs only time
_WORTH_SKIPPING = 0.7  # commonest slots are skipped if every row then has less than this share of its columns left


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
    for first in range(0, n_columns, _COLUMNS_AT_ONCE):
        columns = np.ascontiguousarray(X[:, first : first + _COLUMNS_AT_ONCE].T)
        _bin(columns, np.sort(columns), max_bins, codes[first:], offset[first:], low, high)
    return Bins(np.ascontiguousarray(codes.T), offset, low[: offset[-1]], high[: offset[-1]])


@njit(cache=True)
def _bin(columns: Array, ordered: Array, max_bins: int, codes: Array, offset: Array, low: Array, high: Array) -> None:
    for f in range(len(columns)):
        values, first = ordered[f], np.int64(offset[f])
        known = distinct = 0
        while known < len(values) and not np.isnan(values[known]):
            distinct += known == 0 or values[known] != values[known - 1]
            known += 1
        used = 0
        for i in range(known):
            if i == 0 or (values[i] != values[i - 1] and (distinct <= max_bins or i * max_bins >= used * known)):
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


def uncommon_slots(bins: Bins, *, wanted: bool) -> tuple[Array, Array]:
    """Each column's commonest slot, and each row's other slots, padded with commonest ones to one width.

    One-hot columns are mostly zeros, so these are far fewer to count. Both are empty where they are not.
    """
    if wanted:
        sample = bins.codes[:_ROWS_TO_FIND_COMMONEST] + bins.offset[:-1]
        counts = np.bincount(sample.ravel(), minlength=len(bins.low))[sample]
        commonest = np.take_along_axis(bins.codes, counts.argmax(axis=0)[None], axis=0)
        is_common = bins.codes == commonest
        width = is_common.shape[1] - is_common.sum(axis=1).min()
        if 0 < width < _WORTH_SKIPPING * is_common.shape[1]:
            return commonest[0] + bins.offset[:-1], _other_slots(bins, commonest[0], width)
    return np.empty(0, np.uint32), np.empty((0, 0), np.uint32)


@njit(cache=True)
def _other_slots(bins: Bins, commonest: Array, width: int) -> Array:
    slots, own = np.empty((len(bins.codes), width), np.uint32), np.empty(len(commonest) + 1, np.uint32)
    padding = bins.offset[:-1] + commonest
    for row, codes in enumerate(bins.codes):
        n = 0
        for f in range(len(codes)):
            own[n] = bins.offset[f] + codes[f]
            n += codes[f] != commonest[f]
        for i in range(width):
            slots[row, i] = own[i] if i < n else padding[i]
    return slots


def merge_equal_rows(bins: Bins, *labels: Array) -> tuple[Bins, Array, Array]:
    """Bins with one row for each set of rows that agree in their codes and `labels`; see `distinct_rows`."""
    extras = [np.ascontiguousarray(label)[:, None].view(np.uint8) for label in labels]
    first, merged = distinct_rows(np.hstack([bins.codes, *extras]) if extras else bins.codes)
    if len(first) < len(merged):
        bins = bins._replace(codes=bins.codes[first])
    return bins, first, merged


@njit(cache=True)
def distinct_rows(cells: Array) -> tuple[Array, Array]:
    """For unsigned integers: where each distinct row first stands, and which of them each row equals.

    Students' records are mostly categories and small counts, so on a few columns many rows are the same.
    """
    table = np.full(2 * len(cells) + 1, -1)
    first, merged, found = np.empty(len(cells), np.int64), np.empty(len(cells), np.uint32), 0
    for row in range(len(cells)):
        mixed = np.uint64(0)
        for cell in cells[row]:
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ cell) * np.uint64(0x9E3779B97F4A7C15)
        at = np.int64(mixed % np.uint64(len(table)))
        while table[at] >= 0:
            other, same = cells[first[table[at]]], 0
            while same < len(other) and other[same] == cells[row, same]:
                same += 1
            if same == len(other):
                break
            at = (at + 1) % len(table)
        if table[at] < 0:
            table[at], first[found] = found, row
            found += 1
        merged[row] = table[at]
    return first[:found], merged
