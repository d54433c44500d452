"""Add up the leaves that rows reach."""

from typing import NamedTuple

import numpy as np
from numba import njit

from fewlabel.arrays import Array
from fewlabel.trees.nodes import Nodes

_BLOCK = 2048  # rows whose columns, node numbers and sums fit in cache together
_CHUNK = 8 * _BLOCK - 8  # at a power of two, all columns would compete for the same cache lines
_SWEPT = 2400  # nodes times bytes a cell, up to which sweeping beats walking


class Ranked(NamedTuple):
    """Rows that will be predicted many times, with each value replaced by its rank in its column.

    Ranks compare exactly as the values do, and four times as many fit in one vector instruction.
    """

    ranks: Array  # (columns, rows), from 1
    values: Array  # column f's distinct values are values[offset[f]:offset[f + 1]]
    offset: Array

    def take(self, rows: Array) -> Ranked:
        return self._replace(ranks=self.ranks.take(rows, axis=1))


def rank_columns(X: Array) -> Ranked | None:
    """None where ranks cannot stand for the values: with missing values, or too many rows for 16 bits."""
    if len(X) >= 2**16 or np.isnan(X).any():
        return None
    values, ranks = zip(*(np.unique(column, return_inverse=True) for column in X.T))
    offset = np.cumsum([0, *map(len, values)])
    return Ranked(np.array(ranks, np.uint16) + np.uint16(1), np.concatenate(values), offset)


def leaf_sums(nodes: Nodes, X: Array, n_outputs: int) -> Array:
    """(rows, outputs). Trees with one value a leaf take turns over the outputs, as boosting's do."""
    sums = np.zeros((n_outputs, len(X)))
    # Turning the rows round pays only for several trees that are small enough to sweep.
    by_column = len(nodes.roots) > 8 and len(nodes.feature) * 8 < _SWEPT * len(nodes.roots)
    for first in range(0, len(X), _CHUNK):
        rows = X[first : first + _CHUNK]
        steps = (1, len(rows)) if by_column else (X.shape[1], 1)
        cells = np.require(rows.T if by_column else rows, np.float64, ["C", "W"]).ravel()
        _add_leaves(nodes, nodes.feature, nodes.threshold, cells, *steps, len(rows), sums, first)
    return sums.T


def ranked_leaf_sums(nodes: Nodes, ranked: Ranked, columns: Array, n_outputs: int) -> Array:
    """As `leaf_sums`, for trees that were grown on these `columns` of the ranked rows."""
    n_rows = ranked.ranks.shape[1]
    sums = np.zeros((n_outputs, n_rows))
    feature, threshold = _splits_in_ranks(nodes, ranked, columns)
    _add_leaves(nodes, feature, threshold, ranked.ranks.ravel(), 1, n_rows, n_rows, sums, 0)
    return sums.T


@njit(cache=True)
def _splits_in_ranks(nodes: Nodes, ranked: Ranked, columns: Array) -> tuple[Array, Array]:
    feature, threshold = nodes.feature.copy(), np.zeros(len(nodes.feature), np.uint16)
    for node in range(len(feature)):
        if feature[node] >= 0:
            feature[node] = f = columns[feature[node]]
            values = ranked.values[ranked.offset[f] : ranked.offset[f + 1]]
            threshold[node] = np.searchsorted(values, nodes.threshold[node], side="right")
    return feature, threshold


@njit(cache=True)
def _add_leaves(
    nodes: Nodes,
    feature: Array,
    threshold: Array,
    cells: Array,
    row_step: int,
    column_step: int,
    n_rows: int,
    sums: Array,
    first_sum: int,
) -> None:
    narrow, wide, moving = np.empty(_BLOCK, np.uint16), np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for first in range(0, n_rows, _BLOCK):
        size, block = min(_BLOCK, n_rows - first), cells[first * row_step :]
        for tree in range(len(nodes.roots) - 1):
            own = slice(nodes.roots[tree], nodes.roots[tree + 1])
            splits = (feature[own], threshold[own], nodes.missing_left[own], nodes.left[own])
            output = tree * nodes.value.shape[1] % len(sums)
            if row_step == 1 and size > 16 and len(splits[0]) * cells.itemsize < _SWEPT:
                _sweep(splits, block, column_step, narrow[:size])
                _add(nodes.value[own], narrow[:size], sums[output:], first_sum + first)
            else:
                _walk(splits, block, row_step, column_step, wide[:size], moving)
                _add(nodes.value[own], wide[:size], sums[output:], first_sum + first)


@njit(cache=True, _nrt=False)
def _sweep(splits: tuple[Array, ...], cells: Array, column_step: int, at: Array) -> None:
    """For a small tree: one vectorised pass over all rows for each split."""
    feature, threshold, missing_left, left = splits
    at[:] = 0
    for node in range(len(feature)):
        if feature[node] < 0:
            continue
        column, limit = cells[feature[node] * column_step :], threshold[node]
        here, to_left, to_right = np.uint16(node), np.uint16(left[node]), np.uint16(left[node] + 1)
        if missing_left[node]:  # every comparison with NaN is false
            for i in range(len(at)):
                child = to_right if column[i] > limit else to_left
                at[i] = child if at[i] == here else at[i]
        else:
            for i in range(len(at)):
                child = to_left if column[i] <= limit else to_right
                at[i] = child if at[i] == here else at[i]


@njit(cache=True, _nrt=False)
def _walk(splits: tuple[Array, ...], cells: Array, row_step: int, column_step: int, at: Array, moving: Array) -> None:
    """For a large tree: all rows go down one level at a time, so that their memory reads overlap."""
    feature, threshold, missing_left, left = splits
    for i in range(len(at)):
        at[i], moving[i] = 0, i
    n_moving = len(at) if feature[0] >= 0 else 0
    while n_moving:
        for row in moving[:n_moving]:
            node = at[row]
            value = cells[np.uint64(row * row_step + feature[node] * column_step)]
            goes_left = value <= threshold[node]
            if value != value:
                goes_left = missing_left[node]
            at[row] = left[node] + np.uint32(not goes_left)
        still = 0
        for row in moving[:n_moving]:  # apart, or each read above would wait to learn where this write goes
            moving[np.uint64(still)] = row
            still += feature[at[row]] >= 0
        n_moving = still


@njit(cache=True, _nrt=False)
def _add(value: Array, at: Array, sums: Array, first: int) -> None:
    for k in range(value.shape[1]):
        line = sums[k, first:]
        for i in range(len(at)):
            line[i] += value[at[i], k]
