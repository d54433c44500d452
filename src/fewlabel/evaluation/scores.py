"""How good predictions are. A score with no rows behind it is NaN."""

import numpy as np
from scipy.stats import rankdata

from fewlabel.arrays import Array

BOOTSTRAP_SAMPLES = 2000
_ENDS_95 = (0.025, 0.975)  # the quantiles that bound a 95% interval
_Z_95 = 1.96  # its half width, in standard errors
# A reliability band needs rows for its share to mean something, and a curve needs a few bands.
_ROWS_A_BAND = 50
_FEWEST_BANDS, _MOST_BANDS = 3, 10


def ratio(part: Array | float, whole: Array | float) -> Array:
    """`part / whole`, and NaN where `whole` is 0."""
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def confusion(y: Array, predicted: Array, n_classes: int) -> Array:
    """Count the rows by true and predicted class.

    Parameters
    ----------
    y, predicted : ndarray of int
        Each row's true and predicted class, from 0 to `n_classes - 1`.
    n_classes : int
        The number of classes.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        A row for each true class and a column for each predicted one.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import confusion
    >>> confusion(np.array([0, 0, 1]), np.array([0, 1, 1]), 2).tolist()
    [[1, 1], [0, 1]]
    """
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def label_scores(counts: Array) -> dict[str, Array]:
    """Score predicted classes, as scikit-learn does, from a confusion matrix.

    A class's recall is `right / true` and its F1 is `2 right / (true + predicted)`. Balanced accuracy is the mean
    recall, macro F1 the mean F1, and weighted F1 the mean in which each class counts by its true rows. MCC is the
    correlation between true and predicted classes, and 0 where either is constant.

    Parameters
    ----------
    counts : ndarray of shape (..., n_classes, n_classes)
        A matrix from `confusion`, or a stack of them.

    Returns
    -------
    dict of ndarray
        `accuracy`, `balanced_accuracy`, `f1_macro`, `f1_weighted` and `mcc`, with one value a matrix.

    Examples
    --------
    Always predicting the larger class gives a good accuracy and a poor macro F1.

    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import label_scores
    >>> scores = label_scores(np.array([[90, 0], [10, 0]]))
    >>> print(f"{scores['accuracy']:.2f} {scores['f1_macro']:.2f}")
    0.90 0.47
    """
    counts = counts.astype(float)
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    true = counts.sum(axis=-1)
    predicted = counts.sum(axis=-2)
    n = true.sum(axis=-1)
    f1 = ratio(2 * right, true + predicted)
    covariance = n * right.sum(axis=-1) - (true * predicted).sum(axis=-1)
    true_variance = n**2 - (true**2).sum(axis=-1)
    predicted_variance = n**2 - (predicted**2).sum(axis=-1)
    return {
        "accuracy": right.sum(axis=-1) / n,
        "balanced_accuracy": np.nanmean(ratio(right, true), axis=-1),
        "f1_macro": np.nanmean(f1, axis=-1),
        "f1_weighted": np.nansum(f1 * true, axis=-1) / n,
        "mcc": np.nan_to_num(ratio(covariance, np.sqrt(true_variance * predicted_variance))),
    }


def class_scores(counts: Array, label: int) -> dict[str, float]:
    """One class's precision, recall and F1, from a confusion matrix. As in scikit-learn, naming nobody scores 0."""
    right, true, named = counts[label, label], counts[label].sum(), counts[:, label].sum()
    return {
        "precision": float(right / max(named, 1)),
        "recall": float(ratio(right, true)),
        "f1": float(ratio(2 * right, true + named)),
    }


def pr_auc(positive: Array, score: Array) -> float:
    """Average precision: the mean, over the positive rows, of the precision of a list that ends at their score."""
    if not positive.any():
        return np.nan
    return float(np.mean(rankdata(-score[positive], "max") / rankdata(-score, "max")[positive]))


def roc_auc(positive: Array, score: Array) -> float:
    """The chance that a positive row outranks a negative one, with a tie counted as half.

    For P positive and N negative rows it is `(R - P (P + 1) / 2) / (P N)`, where R sums the positive rows' ranks.

    Parameters
    ----------
    positive : ndarray of bool
        Whether each row is of the positive class.
    score : ndarray
        Higher for a row that is more likely positive.

    Returns
    -------
    float
        NaN unless there are rows of both kinds.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import roc_auc
    >>> roc_auc(np.array([True, False, True, False]), np.array([0.9, 0.6, 0.4, 0.1]))
    0.75
    """
    n_positive, n_negative = int(positive.sum()), int((~positive).sum())
    if not n_positive or not n_negative:
        return np.nan
    rank_sum = rankdata(score)[positive].sum()
    pairs_in_order = rank_sum - n_positive * (n_positive + 1) / 2
    return float(pairs_in_order / (n_positive * n_negative))


def roc_auc_interval(positive: Array, score: Array) -> tuple[float, float]:
    """The 95% interval of Hanley and McNeil (1982) around `roc_auc`, which takes the same arguments.

    For an area A, the variance is `(A (1 - A) + (P - 1) (Q1 - A^2) + (N - 1) (Q2 - A^2)) / (P N)`, where
    `Q1 = A / (2 - A)` and `Q2 = 2 A^2 / (1 + A)`.

    Returns
    -------
    low, high : float
        The ends of the interval, kept between 0 and 1.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import roc_auc_interval
    >>> low, high = roc_auc_interval(np.arange(100) < 50, np.zeros(100))
    >>> round(low, 2), round(high, 2)
    (0.39, 0.61)
    """
    auc = roc_auc(positive, score)
    n_positive, n_negative = int(positive.sum()), int((~positive).sum())
    q1 = auc / (2 - auc)
    q2 = 2 * auc**2 / (1 + auc)
    spread = auc * (1 - auc) + (n_positive - 1) * (q1 - auc**2) + (n_negative - 1) * (q2 - auc**2)
    variance = max(spread, 0) / max(n_positive * n_negative, 1)
    half_width = _Z_95 * np.sqrt(variance)
    return float(np.maximum(auc - half_width, 0)), float(np.minimum(auc + half_width, 1))


def roc_auc_gain(positive: Array, score: Array, other: Array) -> tuple[float, float, float]:
    """How much higher one ROC AUC is than another on the same rows, and DeLong's (1988) 95% interval for that."""
    variance = 0.0
    for side in (positive, ~positive):
        # For each row of one class, the share of the other class that it outranks.
        shares = [(rankdata(risk)[side] - rankdata(risk[side])) / (~side).sum() for risk in (score, other)]
        variance += np.var(shares[0] - shares[1], ddof=1) / side.sum() if side.sum() > 1 else np.inf
    gain, half_width = roc_auc(positive, score) - roc_auc(positive, other), _Z_95 * np.sqrt(variance)
    return gain, max(gain - half_width, -1), min(gain + half_width, 1)


def resampled(counts: Array) -> Array:
    """Bootstrap samples of the rows that a table of counts sums up, as a stack of such tables. The seed is fixed."""
    total = int(counts.sum())
    draws = np.random.default_rng(0).multinomial(total, counts.ravel() / total, BOOTSTRAP_SAMPLES)
    return draws.reshape(-1, *counts.shape)


def interval(samples: Array) -> tuple[float, float]:
    """The ends of the middle 95% of the samples that are not NaN."""
    defined = samples[~np.isnan(samples)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.quantile(defined, _ENDS_95)
    return float(low), float(high)


def in_top(priority: Array, k: int) -> Array:
    """Say which rows are among the `k` highest.

    Parameters
    ----------
    priority : ndarray
        What the rows are ranked by.
    k : int
        The length of the list, from 1 to the number of rows.

    Returns
    -------
    ndarray
        1 or 0 for each row. Rows that tie for the last places share them equally, so the sum is `k`.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import in_top
    >>> in_top(np.array([0.9, 0.5, 0.5, 0.1]), 2).tolist()
    [1.0, 0.5, 0.5, 0.0]
    """
    edge = np.sort(priority)[-k]
    above, tied = priority > edge, priority == edge
    places_left = k - above.sum()
    return above + np.where(tied, places_left / tied.sum(), 0)


def reliability(positive: Array, score: Array) -> tuple[Array, Array, Array]:
    """Set scores beside what happened, in up to ten bands of about equal count.

    Parameters
    ----------
    positive : ndarray of bool
        Whether each row is of the positive class.
    score : ndarray
        Each row's predicted probability of that class.

    Returns
    -------
    rows, mean_score, observed : ndarray
        For each band: its number of rows, their mean score, and the share of them that is positive.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.evaluation.scores import reliability
    >>> rows, mean_score, observed = reliability(np.array([False, False, True]), np.array([0.1, 0.5, 0.9]))
    >>> mean_score.tolist(), observed.tolist()
    ([0.1, 0.5, 0.9], [0.0, 0.0, 1.0])
    """
    n_bands = int(np.clip(len(score) // _ROWS_A_BAND, _FEWEST_BANDS, _MOST_BANDS))
    inner_edges = np.quantile(score, np.linspace(0, 1, n_bands + 1)[1:-1])
    band = np.searchsorted(inner_edges, score)
    _, band = np.unique(band, return_inverse=True)  # tied scores leave some bands empty
    rows = np.bincount(band)
    return rows, np.bincount(band, score) / rows, np.bincount(band, positive) / rows


def calibration_error(rows: Array, mean_score: Array, observed: Array) -> float:
    """The mean distance between score and observed share, over the bands that `reliability` gives."""
    return float(np.average(np.abs(mean_score - observed), weights=rows))
