"""The two models that `AutoSSL` blends, and the views of the table that they work on."""

from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from fewlabel.arrays import Array
from fewlabel.trees import RandomForest
from fewlabel.trees.nodes import join

_FLAG_SCALE = 0.75  # a yes/no column says less than a measurement, on the whole
_KNOTS = 33  # quantiles kept of a measurement; ranks between them are interpolated
_MOST_DEVIATIONS = 3  # z-scores are clipped here, which bounds the pull of an outlier
_RANK_SCALE = np.sqrt(12)  # gives ranks, which are uniform from 0 to 1, the variance 1 of a z-score
_LEAST_VARIANCE = 1e-12  # keeps a constant column from dividing by 0
_LEAST_EVIDENCE = 0.5  # added for every column, so that none is scaled down to nothing
_PENALTY = 0.5  # the regression's alpha, for the most relevant column
_TOLERANCE, _MOST_STEPS = 1e-3, 200  # when the regression's solver stops
_LEAF_DIVISOR = 6  # the forest's smallest leaf grows with the root of the number of labels, divided by this
_LEAST_PROBABILITY = 1e-4  # keeps the logarithm finite where both models rule a class out


class Shaper(BaseEstimator):
    """Centres the columns. A measurement becomes the mean of its rank and its clipped z-score."""

    def fit(self, X: Array) -> Self:
        n_known = (~np.isnan(X)).sum(axis=0)
        self.centre_ = np.nansum(X, axis=0) / np.maximum(n_known, 1)
        X = np.where(np.isnan(X), self.centre_, X)
        low, high = X.min(axis=0), X.max(axis=0)
        is_flag = ((low == X) | (high == X)).all(axis=0)  # at most two values
        span = np.where(high > low, high - low, np.inf)  # a constant column becomes 0, whatever new rows hold
        self.scale_ = np.where(is_flag, span / _FLAG_SCALE, X.std(axis=0))
        self.measured_ = np.flatnonzero(~is_flag)
        self.knots_, self.ranks_ = [], []
        for column in np.sort(X[:, self.measured_].T):
            knots = np.unique(np.quantile(column, np.linspace(0, 1, _KNOTS), method="nearest"))
            n_below, n_up_to = np.searchsorted(column, knots), np.searchsorted(column, knots, "right")
            mid_ranks = (n_below + n_up_to) / (2 * len(column))
            self.knots_.append(knots)
            self.ranks_.append((mid_ranks - 0.5) * _RANK_SCALE)
        return self

    def transform(self, X: Array) -> Array:
        X = np.where(np.isnan(X), self.centre_, X)
        shaped = np.clip((X - self.centre_) / self.scale_, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        for column, knots, ranks in zip(self.measured_, self.knots_, self.ranks_):
            shaped[:, column] = (shaped[:, column] + np.interp(X[:, column], knots, ranks)) / 2
        return shaped


def explained_share(X: Array, y: Array, variance: Array) -> Array:
    """The share of each column's variance that lies between the classes."""
    mean, between = X.mean(axis=0), np.zeros(X.shape[1])
    for label in np.unique(y):
        in_class = y == label
        between += in_class.mean() * (X[in_class].mean(axis=0) - mean) ** 2
    total = np.maximum(variance, X.var(axis=0))  # the table's, or these rows' if that is larger
    return between / np.maximum(total, _LEAST_VARIANCE)


def relevance(share: Array, y: Array) -> Array:
    """A scale for each column, at most 1: the root of its F statistic, less what noise alone would give."""
    degrees_of_freedom = y.max()  # one less than the number of classes
    f_statistic = share * len(y) / degrees_of_freedom  # about 1 for noise
    evidence = np.maximum(f_statistic - 1, 0) + _LEAST_EVIDENCE
    return np.sqrt(evidence / evidence.max())


def principal_axes(X: Array, count: int) -> Array:
    """The `count` directions along which the centred rows `X` spread most, as columns."""
    width = X.shape[1]
    largest = (max(width - count, 0), width - 1)  # eigenvalues come in rising order
    _, axes = eigh(X.T @ X, subset_by_index=largest)
    return axes


class Linear(BaseEstimator):
    """A logistic regression whose penalty spares the relevant columns."""

    def fit(self, X: Array, y: Array, scale: Array, weight: Array | None = None) -> Self:
        fitted = LogisticRegression(alpha=_PENALTY, tol=_TOLERANCE, max_iter=_MOST_STEPS)
        fitted.fit(X * scale, y, weight)
        terms = np.column_stack([fitted.coef_ * scale, fitted.intercept_])
        if len(terms) == 1:  # of two classes, scikit-learn scores only the second; the first's score is 0
            terms = np.vstack([np.zeros_like(terms), terms])
        self.terms_ = terms  # a line for each class: its coefficients, then its intercept
        return self

    def average_with(self, other: Linear) -> None:
        self.terms_ = (self.terms_ + other.terms_) / 2

    def predict_proba(self, X: Array) -> Array:
        return softmax(X @ self.terms_[:, :-1].T + self.terms_[:, -1], axis=1)


class Forest(BaseEstimator):
    """A forest that also sees the table's principal components, and each measurement three times."""

    def fit(
        self, X: Array, y: Array, axes: Array, measured: Array, n_trees: int, seed: int, weight: Array | None
    ) -> Self:
        self.axes_ = axes
        self.columns_ = np.concatenate([np.arange(X.shape[1]), measured, measured])
        smallest_leaf = 1 + int(np.sqrt(len(y)) / _LEAF_DIVISOR)
        self.trees_ = RandomForest(n_trees, min_samples_leaf=smallest_leaf, random_state=seed)
        self.trees_.fit_checked(self.inputs(X), y, np.arange(y.max() + 1), weight)
        return self

    def join(self, other: Forest) -> None:
        """Take in the trees of a forest that has the same inputs."""
        self.trees_.nodes_ = join([self.trees_.nodes_, other.trees_.nodes_])

    def inputs(self, X: Array) -> Array:
        return np.hstack([X.take(self.columns_, axis=1), X @ self.axes_])

    def predict_proba(self, X: Array) -> Array:
        return self.trees_.proba_checked(self.inputs(X))


def blended(linear: Array, forest: Array, forest_share: float, sharpness: float, offsets: Array) -> Array:
    """Mix two models' probabilities, raise them to the power `sharpness`, and shift each class's log by its offset."""
    mixed = (1 - forest_share) * linear + forest_share * forest
    scores = sharpness * np.log(mixed + _LEAST_PROBABILITY) + offsets
    return softmax(scores, axis=1)


class Blend(BaseEstimator):
    """The fitted whole, from raw numbers to calibrated probabilities."""

    def __init__(
        self, shaper: Shaper, linear: Linear, forest: Forest, forest_share: float, sharpness: float, offsets: Array
    ) -> None:
        self.shaper = shaper
        self.linear = linear
        self.forest = forest
        self.forest_share = forest_share
        self.sharpness = sharpness
        self.offsets = offsets

    def predict_proba(self, X: Array) -> Array:
        shaped = self.shaper.transform(X)
        by_linear, by_forest = self.linear.predict_proba(shaped), self.forest.predict_proba(shaped)
        return blended(by_linear, by_forest, self.forest_share, self.sharpness, self.offsets)
