"""Gaps between groups in how the positive class is predicted."""

import numpy as np

from fewlabel.arrays import Array
from fewlabel.evaluation.scores import interval, ratio, resampled


def group_counts(positive: Array, selected: Array, group: Array, n_groups: int) -> Array:
    """Count the rows by group, truth and prediction.

    Parameters
    ----------
    positive, selected : ndarray of bool
        Whether each row is of the positive class, and whether it was predicted to be.
    group : ndarray of int
        Each row's group, from 0. A group below 0 is unknown, and its rows are left out.
    n_groups : int
        The number of groups.

    Returns
    -------
    ndarray of shape (n_groups, 2, 2)
        For each group, `[[true negatives, false positives], [false negatives, true positives]]`.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.fairness import group_counts
    >>> positive, selected = np.array([True, False, True]), np.array([True, True, False])
    >>> group_counts(positive, selected, np.array([0, 0, 1]), 2).tolist()
    [[[0, 1], [0, 1]], [[0, 0], [1, 0]]]
    """
    place = 4 * group + 2 * positive + selected  # in the flattened counts
    return np.bincount(place[group >= 0], minlength=4 * n_groups).reshape(n_groups, 2, 2)


def rates(counts: Array) -> dict[str, Array]:
    """Each group's selection rate, and its true and false positive rates.

    They are the shares that were predicted positive: of all its rows, of its positive rows, and of its other rows.

    Parameters
    ----------
    counts : ndarray of shape (..., n_groups, 2, 2)
        From `group_counts`.

    Returns
    -------
    dict of ndarray
        `selection_rate`, `tpr` and `fpr`, with one value a group. A rate with no rows behind it is NaN.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.fairness import rates
    >>> counts = np.array([[[30, 10], [10, 30]], [[40, 0], [20, 20]]])
    >>> {name: rate.tolist() for name, rate in rates(counts).items()}
    {'selection_rate': [0.5, 0.25], 'tpr': [0.75, 0.5], 'fpr': [0.25, 0.0]}
    """
    selected = counts[..., 1]
    by_truth = ratio(selected, counts.sum(axis=-1))
    selection = ratio(selected.sum(axis=-1), counts.sum(axis=(-2, -1)))
    return {"selection_rate": selection, "tpr": by_truth[..., 1], "fpr": by_truth[..., 0]}


def gaps(counts: Array) -> dict[str, float]:
    """The demographic parity and equalized odds gaps.

    The gap in a rate is `max(rate) - min(rate)` over the groups, and NaN unless two groups have the rate.

    Parameters
    ----------
    counts : ndarray of shape (n_groups, 2, 2)
        From `group_counts`.

    Returns
    -------
    dict of float
        `dp_diff` is the gap in the selection rate. `eo_diff` is the larger of the gaps in the true and false positive
        rates, and `eo_diff_mean` is their mean.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.fairness import gaps
    >>> gaps(np.array([[[30, 10], [10, 30]], [[40, 0], [30, 10]]]))
    {'dp_diff': 0.375, 'eo_diff': 0.5, 'eo_diff_mean': 0.375}
    """
    gap = {name: _highest_less_lowest(rate) for name, rate in rates(counts).items()}
    return {
        "dp_diff": gap["selection_rate"],
        "eo_diff": float(np.maximum(gap["tpr"], gap["fpr"])),  # unlike max, it is NaN if either is
        "eo_diff_mean": (gap["tpr"] + gap["fpr"]) / 2,
    }


def _highest_less_lowest(rate: Array) -> float:
    defined = rate[~np.isnan(rate)]
    return float(np.ptp(defined)) if len(defined) > 1 else np.nan


def signed_gaps(counts: Array, names: list[str]) -> dict[str, dict[str, object]]:
    """For each rate, one group's less another's, with a 95% bootstrap interval.

    The two groups are those furthest apart, in the order of `names`. Unlike a gap, the difference can be negative,
    so its interval can span zero.

    Parameters
    ----------
    counts : ndarray of shape (n_groups, 2, 2)
        From `group_counts`.
    names : list of str
        The groups' names.

    Returns
    -------
    dict of dict
        For each of the `rates` that two groups have: the two `groups`, the `difference`, and the interval's `low` and
        `high` ends.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.fairness import signed_gaps
    >>> counts = np.array([[[40, 0], [30, 10]], [[30, 10], [10, 30]]])
    >>> gap = signed_gaps(counts, ["women", "men"])["tpr"]
    >>> gap["groups"], gap["difference"], gap["high"] < 0
    (['women', 'men'], -0.5, True)
    """
    found: dict[str, dict[str, object]] = {}
    for name, rate in rates(counts).items():
        defined = np.flatnonzero(~np.isnan(rate))
        if len(defined) < 2:
            continue
        lowest_first = defined[np.argsort(rate[defined], kind="stable")]
        first, second = sorted([lowest_first[0], lowest_first[-1]])
        samples = rates(resampled(counts))[name]
        low, high = interval(samples[:, first] - samples[:, second])
        difference = float(rate[first] - rate[second])
        found[name] = {"groups": [names[first], names[second]], "difference": difference, "low": low, "high": high}
    return found
