"""Which unlabelled rows a round takes."""

import numpy as np

from fewlabel.arrays import Array
from fewlabel.methods.task import NO_ROWS, Batch


def class_quota(shares: Array, most: float = np.inf) -> Array:
    """Rows a round for each class: 1 for the rarest and the others in proportion, scaled down to about `most`."""
    return np.maximum(1, np.rint(shares * min(1 / shares.min(), most))).astype(int)


def most_confident(rows: Array, proba: Array, quota: Array) -> Batch:
    """For each class, its quota of the rows predicted as that class. Earlier rows win ties."""
    predicted, confidence = proba.argmax(axis=1), proba.max(axis=1).round(12)
    picks = []
    for label, count in enumerate(quota):
        candidates = np.flatnonzero(predicted == label)
        best = candidates[np.argsort(-confidence[candidates], kind="stable")[:count]]
        picks.append(Batch(rows[best], predicted[best]))
    return NO_ROWS.plus(*picks)


def without(rows: Array, taken: Array) -> Array:
    """`rows` less `taken`, in their order."""
    return rows[~np.isin(rows, taken, kind="table")]
