"""Which unlabelled rows a round takes."""

import numpy as np

from fewlabel.arrays import Array
from fewlabel.methods.task import NO_ROWS, Batch

# Co-Training and CoBC take at most about a fifth of their pool. With a rare class, the quota would exceed the pool.
POOL_ROWS_A_PICK = 5
_DIGITS = 12  # confidences that agree to this many digits differ only by rounding, and so tie


def class_quota(shares: Array, most: float = np.inf) -> Array:
    """How many rows a round takes for each class: 1 for the rarest, and the others in proportion.

    Parameters
    ----------
    shares : ndarray of shape (n_classes,)
        Each class's share of the labelled rows, such as `Task.shares`.
    most : float, default=inf
        A larger total is scaled down to about this. Every class still gets at least one row.

    Returns
    -------
    ndarray of int of shape (n_classes,)
        The quotas, rounded to the nearest whole number.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.methods.selection import class_quota
    >>> class_quota(np.array([0.1, 0.9]))
    array([1, 9])
    >>> class_quota(np.array([0.1, 0.9]), most=3)
    array([1, 3])
    """
    total = min(1 / shares.min(), most)
    return np.maximum(1, np.rint(shares * total)).astype(int)


def most_confident(rows: Array, proba: Array, quota: Array) -> Batch:
    """For each class, take its quota of the most confident rows that are predicted as that class.

    Parameters
    ----------
    rows : ndarray of int of shape (n_rows,)
        The rows to choose from. Earlier ones win ties.
    proba : ndarray of shape (n_rows, n_classes)
        Their probabilities.
    quota : ndarray of int of shape (n_classes,)
        The most rows to take for each class.

    Returns
    -------
    Batch
        The chosen rows with their predicted labels, class by class.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.methods.selection import most_confident
    >>> proba = np.array([[0.6, 0.4], [0.9, 0.1], [0.2, 0.8]])
    >>> most_confident(np.array([10, 11, 12]), proba, np.array([1, 1]))
    Batch(rows=array([11, 12]), labels=array([0, 1]))
    """
    predicted = proba.argmax(axis=1)
    confidence = proba.max(axis=1).round(_DIGITS)
    picks = []
    for label, count in enumerate(quota):
        candidates = np.flatnonzero(predicted == label)
        surest_first = np.argsort(-confidence[candidates], kind="stable")
        best = candidates[surest_first[:count]]
        picks.append(Batch(rows[best], predicted[best]))
    return NO_ROWS.plus(*picks)


def without(rows: Array, taken: Array) -> Array:
    """Remove the rows that were taken.

    Parameters
    ----------
    rows : ndarray of int
        The rows that were left so far.
    taken : ndarray of int
        The rows to remove.

    Returns
    -------
    ndarray of int
        The other rows, in their order.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.methods.selection import without
    >>> without(np.array([7, 3, 5]), np.array([3]))
    array([7, 5])
    """
    return rows[~np.isin(rows, taken, kind="table")]
