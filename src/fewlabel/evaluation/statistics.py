"""Tests of whether methods differ."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fewlabel.arrays import Array


class Difference(NamedTuple):
    mean: float
    low: float
    high: float
    p: float


def corrected_t(differences: Array, n_folds: int) -> Difference:
    """The mean of paired differences over folds, with Nadeau and Bengio's (2003) 95% interval and p-value.

    Training parts overlap, so the variance of the mean is s^2 (1/n + test rows / training rows), not s^2 / n.
    """
    d = differences[~np.isnan(differences)]
    if len(d) < 2 or n_folds < 2:
        return Difference(float(d.mean()) if len(d) else np.nan, np.nan, np.nan, np.nan)
    return _t(float(d.mean()), d.var(ddof=1) * (1 / len(d) + 1 / (n_folds - 1)), len(d) - 1)


def across_datasets(means: Array) -> Difference:
    """The plain t interval, for one mean difference from each of several independent datasets."""
    return _t(float(means.mean()), means.var(ddof=1) / len(means), len(means) - 1)


def _t(mean: float, variance: float, freedom: int) -> Difference:
    if variance < 1e-24:
        return Difference(mean, mean, mean, float(abs(mean) < 1e-12))
    half = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return Difference(mean, mean - half, mean + half, float(2 * stats.t.sf(abs(mean) / np.sqrt(variance), freedom)))


def holm(p: Array) -> Array:
    """p-values adjusted for being many. NaN stays NaN and does not count."""
    order = np.argsort(p)[: int((~np.isnan(p)).sum())]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


class Ranking(NamedTuple):
    ranks: pd.Series  # the mean rank of each method; 1 is best
    p: float  # Friedman's test that all rank alike
    pairs: pd.DataFrame  # Nemenyi's p-values, which allow for the number of pairs
    critical_difference: float


def friedman(scores: pd.DataFrame) -> Ranking:
    """Rank three or more methods (columns) over two or more datasets (rows). Higher scores are better."""
    from scikit_posthocs import posthoc_nemenyi_friedman

    n, k = scores.shape
    ranks = scores.rank(axis=1, ascending=False)
    all_tied = (ranks.nunique(axis=1) == 1).all()
    p = 1.0 if all_tied else float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    pairs = posthoc_nemenyi_friedman(scores.to_numpy()).set_axis(scores.columns).set_axis(scores.columns, axis=1)
    critical = stats.studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    return Ranking(ranks.mean().sort_values(), p, pairs, float(critical))
