"""Fitted trees, as flat arrays."""

from typing import NamedTuple

import numpy as np

from fewlabel.arrays import Array


class Nodes(NamedTuple):
    """Tree `t` owns the nodes `roots[t]:roots[t + 1]`. A row goes left when its value is <= the threshold."""

    feature: Array  # -1 at a leaf
    threshold: Array
    missing_left: Array
    left: Array  # counted from the tree's root; the right child comes next
    value: Array  # (nodes, outputs)
    roots: Array


_DTYPES = (np.int32, np.float64, np.bool_, np.uint32, np.float64, np.int64)


def allocate(n_trees: int, max_leaves: int, n_outputs: int) -> Nodes:
    size = n_trees * (2 * max_leaves - 1)
    shapes = [(size,)] * 4 + [(size, n_outputs)]
    arrays: list[Array] = [np.empty(shape, dtype) for shape, dtype in zip(shapes, _DTYPES)]
    return Nodes._make([*arrays, np.zeros(n_trees + 1, np.int64)])


def join(parts: list[Nodes]) -> Nodes:
    """The trees of all `parts` in order, without the room that they did not need."""
    arrays = [np.concatenate([part[i][: part.roots[-1]] for part in parts]) for i in range(5)]
    sizes = np.concatenate([[0]] + [part.roots[1:] - part.roots[:-1] for part in parts])
    return Nodes._make([*arrays, np.cumsum(sizes)])


def checked(arrays: tuple[Array, ...], n_features: int, n_outputs: int) -> Nodes:
    """Refuse saved arrays that could lead the compiled predictor, which checks no bounds, astray."""

    def require(condition: object, problem: str) -> None:
        if not condition:
            raise ValueError(f"Malformed saved trees: {problem}.")

    require(len(arrays) == len(_DTYPES), "arrays are missing")
    require(all(getattr(a, "dtype", None) == dtype for a, dtype in zip(arrays, _DTYPES)), "wrong array types")
    nodes = Nodes._make(np.array(array, order="C") for array in arrays)
    size = nodes.feature.size
    require([a.shape for a in nodes[:5]] == [(size,)] * 4 + [(size, n_outputs)], "wrong array shapes")
    roots = nodes.roots
    require(roots.ndim == 1 and len(roots) > 1 and roots[0] == 0 and roots[-1] == size, "wrong tree bounds")
    require((roots[1:] > roots[:-1]).all(), "a tree is empty")
    require(((nodes.feature >= -1) & (nodes.feature < n_features)).all(), "a split names no column")
    splits = np.flatnonzero(nodes.feature >= 0)
    tree = np.searchsorted(roots, splits, side="right") - 1
    child = roots[tree] + nodes.left[splits]
    require(((child > splits) & (child + 1 < roots[tree + 1])).all(), "a child lies outside its tree")
    require(np.isfinite(nodes.value).all() and not np.isnan(nodes.threshold).any(), "a value is not a number")
    return nodes
