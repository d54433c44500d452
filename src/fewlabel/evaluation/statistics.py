"""Tests of whether methods differ."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fewlabel.arrays import Array

SIGNIFICANCE = 0.05  # the level of every test, so intervals are 95% ones
_ROUNDING_ERROR = 1e-12  # a mean or a standard error below this is zero


class Difference(NamedTuple):
    """A mean difference, the ends of its 95% interval, and the two-sided p-value of its being zero."""

    mean: float
    low: float
    high: float
    p: float


def corrected_t(differences: Array, n_folds: float, n_tests: int = 1) -> Difference:
    """Test paired differences over folds, with Nadeau and Bengio's (2003) corrected t-test.

    The folds' training parts overlap, so the plain t-test is too sure. For n differences with variance s^2, this one
    takes the variance of their mean to be `s^2 (1 / n + 1 / (n_folds - 1))`, and not `s^2 / n`. The added term is the
    ratio of test rows to training rows.

    Parameters
    ----------
    differences : ndarray
        One set-up's score less another's, in each fold. The folds of several seeds may follow one another. NaN is
        left out.
    n_folds : int
        The number of folds in one cross-validation. Infinity gives the plain t-test.
    n_tests : int, default=1
        How many such tests are made together. The interval and `p` allow for them, by Bonferroni's correction.

    Returns
    -------
    Difference
        The `mean`, the `low` and `high` ends of its 95% interval, and the two-sided `p`. The last three are NaN with
        under two differences or two folds.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.statistics import corrected_t
    >>> test = corrected_t(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), n_folds=5)
    >>> print(f"{test.mean:.3f} ({test.low:.3f} to {test.high:.3f}), p = {test.p:.3f}")
    0.030 (0.001 to 0.059), p = 0.047
    """
    defined = differences[~np.isnan(differences)]
    n = len(defined)
    mean = float(defined.mean()) if n else np.nan
    if n < 2 or n_folds < 2:
        return Difference(mean, np.nan, np.nan, np.nan)
    test_to_training = 1 / (n_folds - 1)
    return _t_test(mean, defined.var(ddof=1) * (1 / n + test_to_training), n - 1, n_tests)


def across_datasets(means: Array) -> Difference:
    """Test mean differences from independent datasets, with the plain t-test: the mean's variance is `s^2 / n`.

    Parameters
    ----------
    means : ndarray
        One mean difference from each of two or more datasets.

    Returns
    -------
    Difference
        As from `corrected_t`.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.statistics import across_datasets
    >>> round(across_datasets(np.array([0.01, 0.02, 0.03, 0.04, 0.05])).p, 3)
    0.013
    """
    return _t_test(float(means.mean()), means.var(ddof=1) / len(means), len(means) - 1)


def _t_test(mean: float, variance_of_mean: float, degrees_of_freedom: int, n_tests: int = 1) -> Difference:
    standard_error = np.sqrt(variance_of_mean)
    if standard_error < _ROUNDING_ERROR:  # all differences are equal
        p = 1.0 if abs(mean) < _ROUNDING_ERROR else 0.0
        return Difference(mean, mean, mean, p)
    half_width = stats.t.ppf(1 - SIGNIFICANCE / (2 * n_tests), degrees_of_freedom) * standard_error
    p = min(float(2 * n_tests * stats.t.sf(abs(mean) / standard_error, degrees_of_freedom)), 1.0)
    return Difference(mean, mean - half_width, mean + half_width, p)


class Ranking(NamedTuple):
    """Methods ranked over datasets."""

    ranks: pd.Series  # the mean rank of each method; 1 is best
    p: float  # Friedman's test that all rank alike
    pairs: pd.DataFrame  # Nemenyi's p-values, which allow for the number of pairs
    critical_difference: float


def friedman(scores: pd.DataFrame) -> Ranking:
    """Rank methods over datasets, with Friedman's test and Nemenyi's.

    Two of k methods differ over n datasets if their mean ranks are further apart than the critical difference,
    `q sqrt(k (k + 1) / (12 n))`, where q is the 95% point of the studentized range.

    Parameters
    ----------
    scores : DataFrame
        A column for each of three or more methods, and a row for each of two or more datasets. Higher is better.

    Returns
    -------
    Ranking
        The mean `ranks`, best first; Friedman's `p` that all methods rank alike; Nemenyi's p-values for all `pairs`;
        and the `critical_difference`.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel.evaluation.statistics import friedman
    >>> ranking = friedman(pd.DataFrame({"a": [0.9, 0.8, 0.7, 0.6], "b": 0.5, "c": 0.4}))
    >>> ranking.ranks.to_dict(), round(ranking.p, 3)
    ({'a': 1.0, 'b': 2.0, 'c': 3.0}, 0.018)
    """
    from scikit_posthocs import posthoc_nemenyi_friedman

    n, k = scores.shape
    ranks = scores.rank(axis=1, ascending=False)
    all_tied = (ranks.nunique(axis=1) == 1).all()
    p = 1.0 if all_tied else float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    pairs = posthoc_nemenyi_friedman(scores.to_numpy())
    pairs.index = pairs.columns = scores.columns
    q = stats.studentized_range.ppf(1 - SIGNIFICANCE, k, np.inf)
    critical_difference = float(q * np.sqrt(k * (k + 1) / (12 * n)))
    return Ranking(ranks.mean().sort_values(), p, pairs, critical_difference)
