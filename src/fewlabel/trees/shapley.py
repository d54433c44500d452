"""Exact Shapley values of trees, against one reference row."""

import numpy as np
from numba import njit
from scipy.special import beta

from fewlabel.arrays import Array
from fewlabel.trees.nodes import Nodes


def tree_effects(nodes: Nodes, X: Array, reference: Array, owner: Array, weights: Array) -> Array:
    """Split, among owners, how far each row's sum of leaves lies from the reference row's.

    `owner` gives each column's owner, so the columns of one category move as one. `weights` has a line for each row,
    by which the trees' outputs are added up.
    """
    longest_path = int(min(np.diff(nodes.roots).max() // 2, owner.max() + 1))
    sizes = np.arange(longest_path + 1)
    # The chance that, in a random order, one of `a` owners comes last of them and before all of `b` others.
    chance = beta(np.maximum(sizes, 1)[:, None], sizes + 1)
    effects = np.zeros((len(X), owner.max() + 1))
    cells, reference, weights = (np.require(part, np.float64, ["C", "W"]) for part in (X, reference, weights))
    _add_effects(nodes, cells, reference, owner.astype(np.int64), weights, chance, effects)
    return effects


@njit(cache=True)
def _add_effects(
    nodes: Nodes, X: Array, reference: Array, owner: Array, weights: Array, chance: Array, effects: Array
) -> None:
    """Where the row and the reference part ways, follow both. The path notes whose value each owner then has."""
    feature, threshold, left, value, roots = nodes.feature, nodes.threshold, nodes.left, nodes.value, nodes.roots
    path, is_own = np.empty(len(chance), np.int64), np.empty(len(chance), np.bool_)
    waiting = np.empty((len(chance), 2), np.int64)  # the reference's side of a fork, and the path's length there
    for tree in range(len(roots) - 1):
        root, first_output = roots[tree], tree * value.shape[1] % weights.shape[1]
        for row in range(len(X)):
            node, length, n_waiting = root, 0, 0
            while True:
                while feature[node] >= 0:
                    column = feature[node]
                    own = root + left[node] + (X[row, column] > threshold[node])
                    other = root + left[node] + (reference[column] > threshold[node])
                    node = own
                    if own == other:
                        continue
                    step = 0
                    while step < length and path[step] != owner[column]:
                        step += 1
                    if step == length:
                        waiting[n_waiting, 0], waiting[n_waiting, 1] = other, length
                        path[length], is_own[length] = owner[column], True
                        n_waiting, length = n_waiting + 1, length + 1
                    elif not is_own[step]:
                        node = other
                leaf, n_own = 0.0, 0
                for output in range(value.shape[1]):
                    leaf += value[node, output] * weights[row, first_output + output]
                for step in range(length):
                    n_own += is_own[step]
                gain, loss = leaf * chance[n_own, length - n_own], leaf * chance[length - n_own, n_own]
                for step in range(length):
                    effects[row, path[step]] += gain if is_own[step] else -loss
                if n_waiting == 0:
                    break
                n_waiting -= 1
                node, length = waiting[n_waiting, 0], waiting[n_waiting, 1] + 1
                is_own[length - 1] = False
