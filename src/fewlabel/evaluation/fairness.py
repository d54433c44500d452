"""Gaps between groups in how the positive class is predicted."""

import numpy as np

from fewlabel.arrays import Array
from fewlabel.evaluation.scores import interval, ratio, resampled


def group_counts(positive: Array, selected: Array, group: Array, n_groups: int) -> Array:
    """Rows by group, truth and prediction. A group below 0 is unknown, and left out."""
    cell = (4 * group + 2 * positive + selected)[group >= 0]
    return np.bincount(cell, minlength=4 * n_groups).reshape(n_groups, 2, 2)


def rates(counts: Array) -> dict[str, Array]:
    """Each group's selection rate, and its true and false positive rates. NaN with no rows behind it."""
    by_truth = ratio(counts[..., 1], counts.sum(axis=-1))
    selection = ratio(counts[..., 1].sum(axis=-1), counts.sum(axis=(-2, -1)))
    return {"selection_rate": selection, "tpr": by_truth[..., 1], "fpr": by_truth[..., 0]}


def gaps(counts: Array) -> dict[str, float]:
    """Each gap is the highest group's rate less the lowest's, and NaN unless two groups have the rate.

    dp_diff: of the selection rate. eo_diff: the larger of the TPR and FPR gaps. eo_diff_mean: their mean.
    """
    selection, tpr, fpr = (
        np.ptp(defined) if len(defined := rate[~np.isnan(rate)]) > 1 else np.nan for rate in rates(counts).values()
    )
    return {"dp_diff": float(selection), "eo_diff": float(np.maximum(tpr, fpr)), "eo_diff_mean": float(tpr + fpr) / 2}


def signed_gaps(counts: Array, names: list[str]) -> dict[str, dict[str, object]]:
    """For each rate: one group's less another's, with a 95% bootstrap interval, which may span zero.

    The two are the groups that are furthest apart, in the order of `names`.
    """
    found: dict[str, dict[str, object]] = {}
    for name, rate in rates(counts).items():
        if len(defined := np.flatnonzero(~np.isnan(rate))) > 1:
            first, second = sorted(defined[np.argsort(rate[defined], kind="stable")[[0, -1]]])
            samples = rates(resampled(counts))[name]
            low, high = interval(samples[:, first] - samples[:, second])
            difference = float(rate[first] - rate[second])
            found[name] = {"groups": [names[first], names[second]], "difference": difference, "low": low, "high": high}
    return found
