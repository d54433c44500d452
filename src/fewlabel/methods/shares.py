"""How common each class is, and where to draw the line between classes."""

import numpy as np

from fewlabel.arrays import Array

_TINY = 1e-9  # keeps the logarithm of a probability finite, and is the least spread that tells rows apart
_LEAST_COUNT = 0.3  # no class is thought rarer than this many of the labelled rows
_OFFSET_STEPS = 30
_WEIGHT_PASSES = 8  # over the classes, for the weights that match the shares
_SHARE_TOLERANCE = 0.1  # a share is left alone within this fraction of itself, or of the rest if that is smaller
_F1_PASSES = 2  # over the classes, for the weights that are best in macro F1


def estimated_shares(labels: Array, on_labelled: Array, on_pool: Array) -> Array:
    """The classes' shares, from their counts and from a model's probabilities.

    A few labels miscount a class, so each count gains one. Where the pool scores higher for a class than the labelled
    rows do, those happened to have too few of it.
    """
    counts = np.bincount(labels, minlength=on_labelled.shape[1]) + 1
    shares = counts / counts.sum()
    if len(on_pool):
        pool_share = len(on_pool) / (len(on_pool) + len(labels))
        shares = shares + pool_share * (on_pool.mean(axis=0) - on_labelled.mean(axis=0))
    shares = np.maximum(shares, _LEAST_COUNT / len(labels))
    return shares / shares.sum()


def with_mean(proba: Array, shares: Array) -> tuple[Array, Array]:
    """The probabilities, shifted until their means are the shares; and what that adds to each class's logarithm."""
    offsets = np.zeros(len(shares))
    for _ in range(_OFFSET_STEPS):
        step = shares / proba.mean(axis=0)
        proba, offsets = proba * step, offsets + np.log(step)
        proba /= proba.sum(axis=1, keepdims=True)
    return proba, offsets


def best_f1_weights(proba: Array) -> Array:
    """A factor for each class, such that the largest weighted probability has the best expected macro F1."""
    scores, n_classes = np.log(proba + _TINY), proba.shape[1]
    expected_sizes, offsets = proba.sum(axis=0), np.zeros(n_classes)
    if np.ptp(scores, axis=0).max() < _TINY:
        return np.ones(n_classes)
    for label in list(range(n_classes)) * _F1_PASSES:
        others = np.where(np.arange(n_classes) == label, -np.inf, scores + offsets)
        lead = scores[:, label] - others.max(axis=1)
        order = np.argsort(-lead, kind="stable")
        # Start with every row in its best other class, and move the rows over one by one.
        named = np.eye(n_classes)[others.argmax(axis=1)[order]]
        moves = np.eye(n_classes)[label] - named
        right = (named * proba[order]).sum(axis=0) + (moves * proba[order]).cumsum(axis=0)
        sizes = named.sum(axis=0) + moves.cumsum(axis=0)
        f1 = (right / (sizes + expected_sizes)).sum(axis=1)[:-1]
        lead = lead[order]
        best = np.where(lead[:-1] - lead[1:] > _TINY, f1, -1).argmax()  # no line can part rows that tie
        offsets[label] = -(lead[best] + lead[best + 1]) / 2
    return np.exp(offsets - offsets.max())


def share_weights(proba: Array, shares: Array) -> Array:
    """A factor for each class, such that the largest weighted probability names each class with its share."""
    n_classes = len(shares)
    scores = np.log(proba + _TINY)
    predicted_shares = np.bincount(scores.argmax(axis=1), minlength=n_classes) / len(scores)
    tolerance = _SHARE_TOLERANCE * np.minimum(shares, 1 - shares)
    close_enough = (np.abs(predicted_shares - shares) < tolerance).all()
    all_rows_alike = np.ptp(scores, axis=0).max() < _TINY
    if close_enough or all_rows_alike:
        return np.ones(n_classes)
    offsets = np.zeros(n_classes)
    for _ in range(_WEIGHT_PASSES):
        for label in range(n_classes):  # move one class until it leads in its share of the rows
            moved = scores + offsets
            best_other = np.delete(moved, label, axis=1).max(axis=1)
            lead = moved[:, label] - best_other
            offsets[label] -= np.quantile(lead, 1 - shares[label])
    return np.exp(offsets - offsets.max())
