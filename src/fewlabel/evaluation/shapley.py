"""Shapley values of any score, from a few orders of its columns."""

from collections.abc import Callable

import numpy as np

from fewlabel.arrays import Array


def sampled_effects(score: Callable[[Array], Array], n_columns: int, n_mixtures: int = 0) -> Array:
    """Give the rows their own columns one by one, in random orders and back again.

    `score` is told which columns are the rows' own. An order and its reverse are exact unless three columns interact.
    """
    random = np.random.default_rng(0)
    orders = [random.permutation(n_columns) for _ in range(max(1, n_mixtures // (2 * n_columns)))]
    start = score(np.zeros(n_columns, bool))
    effects = np.zeros((len(start), n_columns))
    for order in [*orders, *(order[::-1] for order in orders)]:
        is_own, before = np.zeros(n_columns, bool), start
        for column in order:
            is_own[column] = True
            after = score(is_own)
            effects[:, column] += after - before
            before = after
    return effects / (2 * len(orders))
