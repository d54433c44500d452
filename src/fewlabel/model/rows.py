"""Does a fitted object hold its training rows? The answer comes from what its arrays contain."""

import copy
import functools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from fewlabel.arrays import Array
from fewlabel.model.objects import objects_in

# scikit-learn keeps here whatever rows it was given, even if an earlier step changed them past recognition.
_ROW_ATTRIBUTES = ("_fit_X", "X_", "X_train_", "support_vectors_")
_TELLING_ONES = 3  # a row of zeros and fewer ones than this could as well be a tree's leaf
_TELLING_ROWS = 5  # distinct rows that must match in an array of another shape, for that to be no accident
_NUMERIC = (np.ndarray, np.number, list, tuple, int, float)
_CHUNK_ROWS = 50_000


def holds_rows(method: object, rows: Array, labelled: Array) -> bool:
    """`rows` are the encoded training rows, and `labelled` says which of them had a label."""
    bare = copy.copy(method)
    vars(bare).pop("rounds_", None)  # never stored
    objects = objects_in(bare)
    if any(name in getattr(inner, "__dict__", ()) for inner in objects for name in _ROW_ATTRIBUTES):
        return True
    arrays = [array for inner in objects if (array := _numbers(inner)) is not None]
    if any(_is_rescaled(array, own) for own in (rows[labelled], rows) for array in arrays):
        return True
    pipelines = [inner for inner in objects if isinstance(inner, Pipeline)]
    by_width: dict[int, list[Array]] = {}
    for table in _tables_seen(rows, arrays, pipelines):
        by_width.setdefault(table.shape[1], []).append(_hashes(table))
    known = {width: np.unique(np.concatenate(parts)) for width, parts in by_width.items()}
    return any(_matches(array, width, hashes) for array in arrays for width, hashes in known.items())


def _numbers(value: Any) -> Array | None:
    """`value` as an array of numbers, if it is one in any form."""
    if sparse.issparse(value):
        value = value.toarray() if np.prod(value.shape) < 10**8 else None
    elif isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, np.ndarray | pd.DataFrame | list | tuple):
        return None
    if isinstance(value, list | tuple) and not (value and isinstance(value[0], _NUMERIC)):
        return None
    try:
        array = np.asarray(value)
    except ValueError, TypeError:  # its parts differ in length
        return None
    return array if array.dtype.kind in "fiub" and array.size else None


def _tables_seen(rows: Array, arrays: list[Array], pipelines: list[Pipeline]) -> Iterator[Array]:
    """The rows as a learner may have got them: whole, cut to some columns, and after each step of a pipeline."""
    width = rows.shape[1]
    column_lists = {tuple(range(width))}
    for array in arrays:
        if array.ndim == 1 and array.dtype.kind in "iu" and len(array) <= width:
            column_lists.add(tuple(array.tolist()))
    for columns in column_lists:
        if min(columns) < 0 or max(columns) >= width:
            continue
        table = rows[:, list(columns)]
        yield table
        for pipeline in pipelines:
            if getattr(pipeline, "n_features_in_", None) == len(columns):
                yield from _after_each_step(pipeline, table)


def _after_each_step(pipeline: Pipeline, table: Any) -> Iterator[Array]:
    with suppress(ValueError):  # these columns may be another member's, with values that a step refuses
        for _, step in pipeline.steps[:-1]:
            if hasattr(step, "transform"):
                table = step.transform(table)
                if (numbers := _numbers(table)) is not None:
                    yield numbers


@functools.cache
def _hash_factors(width: int) -> Array:
    return np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | np.uint64(1)


def _hashes(table: Array) -> Array:
    """Equal for rows that are equal in single precision, which is what some learners keep."""
    factors = _hash_factors(table.shape[1])
    parts = []
    for start in range(0, len(table), _CHUNK_ROWS):
        with np.errstate(over="ignore"):
            single = np.ascontiguousarray(table[start : start + _CHUNK_ROWS], np.float32) + np.float32(0)  # no -0
        parts.append(single.view(np.uint32).astype(np.uint64) @ factors)
    return np.concatenate(parts)


def _found(table: Array, known: Array) -> Array:
    hashes = _hashes(table)
    return known[np.searchsorted(known, hashes).clip(max=len(known) - 1)] == hashes


def _matches(array: Array, width: int, known: Array) -> bool:
    """Are training rows of this width, whose sorted hashes are `known`, in the array?"""
    tables = [table for table in (array, array.T) if array.ndim == 2 and table.shape[1] == width]
    for table in tables:
        same = table[_found(table, known)]
        measured = ((same != 0) & (same != 1)).any(axis=1)
        if (measured | (same.sum(axis=1) >= _TELLING_ONES)).any():
            return True
    if width > 1 and array.size >= _TELLING_ROWS * width and array.size % width == 0:
        tables.append(array.reshape(-1, width))
    for table in tables:
        same = table[_found(table, known)]
        if 2 * len(same) >= len(table) and len(np.unique(same, axis=0)) >= _TELLING_ROWS:
            return True
    return False


def _is_rescaled(array: Array, rows: Array) -> bool:
    """Is the array these rows in their order, with its columns on scales of their own?"""
    if array.ndim != 2 or len(array) != len(rows) or len(rows) < 2 * _TELLING_ROWS:
        return False
    ours, theirs = (_standardised(table[:1000]) for table in (rows, array))
    correlation = np.abs(ours.T @ theirs) / len(ours)
    return int((correlation.max(axis=0) > 0.9999).sum()) >= min(2, rows.shape[1])


def _standardised(table: Array) -> Array:
    spread = table.std(axis=0)
    return (table - table.mean(axis=0)) / np.where(spread > 0, spread, 1)
