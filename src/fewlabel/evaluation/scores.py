"""How good predictions are. A score with no rows behind it is NaN."""

import numpy as np
from scipy.stats import rankdata

from fewlabel.arrays import Array

BOOTSTRAP_SAMPLES = 2000


def lower_is_better(metric: str) -> bool:
    return "_diff" in metric or metric.endswith(("brier", "calibration_error", "seconds", "constant_folds"))


def ratio(part: Array, whole: Array) -> Array:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def confusion(y: Array, predicted: Array, n_classes: int) -> Array:
    """Counts, with a row for each true class and a column for each predicted one."""
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def label_scores(counts: Array) -> dict[str, Array]:
    """scikit-learn's scores of these names, from a confusion matrix or a stack of them."""
    counts = counts.astype(float)
    right, true, said = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1), counts.sum(axis=-2)
    n, f1 = true.sum(axis=-1), ratio(2 * right, true + said)
    spread = np.sqrt((n**2 - (true**2).sum(axis=-1)) * (n**2 - (said**2).sum(axis=-1)))
    return {
        "accuracy": right.sum(axis=-1) / n,
        "balanced_accuracy": np.nanmean(ratio(right, true), axis=-1),
        "f1_macro": np.nanmean(f1, axis=-1),
        "f1_weighted": np.nansum(f1 * true, axis=-1) / n,
        "mcc": np.nan_to_num(ratio(n * right.sum(axis=-1) - (true * said).sum(axis=-1), spread)),
    }


def roc_auc(positive: Array, score: Array) -> float:
    """The chance that a positive row outranks another row, with a tie counted as half."""
    n, others = int(positive.sum()), int((~positive).sum())
    return float((rankdata(score)[positive].sum() - n * (n + 1) / 2) / (n * others)) if n and others else np.nan


def roc_auc_interval(positive: Array, score: Array) -> tuple[float, float]:
    """The 95% interval of Hanley and McNeil (1982)."""
    auc, n, others = roc_auc(positive, score), int(positive.sum()), int((~positive).sum())
    variance = auc * (1 - auc) + (n - 1) * (auc / (2 - auc) - auc**2) + (others - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    half = 1.96 * np.sqrt(max(variance, 0) / max(n * others, 1))
    return float(np.maximum(auc - half, 0)), float(np.minimum(auc + half, 1))


def resampled(counts: Array) -> Array:
    """Bootstrap samples of the rows that a table of counts sums up."""
    total = int(counts.sum())
    draws = np.random.default_rng(0).multinomial(total, counts.ravel() / total, BOOTSTRAP_SAMPLES)
    return draws.reshape(-1, *counts.shape)


def interval(samples: Array) -> tuple[float, float]:
    defined = samples[~np.isnan(samples)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def in_top(priority: Array, k: int) -> Array:
    """How far each row is in the top `k`: 1 or 0, and an equal share for rows that tie at the edge."""
    edge = np.sort(priority)[-k]
    above, tied = priority > edge, priority == edge
    return above + tied * (k - above.sum()) / tied.sum()


def reliability(positive: Array, score: Array) -> tuple[Array, Array, Array]:
    """For up to ten bands of about equal count: the rows, the mean score, and the share that is positive."""
    edges = np.quantile(score, np.linspace(0, 1, int(np.clip(len(score) // 50, 3, 10)) + 1)[1:-1])
    band = np.unique(np.searchsorted(edges, score), return_inverse=True)[1]
    rows = np.bincount(band)
    return rows, np.bincount(band, score) / rows, np.bincount(band, positive) / rows
