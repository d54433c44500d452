"""The two models that `AutoSSL` blends, and the views of the table that they work on."""

from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from fewlabel.arrays import Array
from fewlabel.trees import RandomForest

_FLAG_SCALE = 0.75  # a yes/no column says less than a measurement, on the whole


class Shaper(BaseEstimator):
    """Centres the columns. A measurement becomes the mean of its rank and its clipped z-score."""

    def fit(self, X: Array) -> Self:
        self.centre_ = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        X = np.where(np.isnan(X), self.centre_, X)
        low, high = X.min(axis=0), X.max(axis=0)
        flag = ((low == X) | (high == X)).all(axis=0)
        self.scale_ = np.where(flag, np.where(high > low, high - low, np.inf) / _FLAG_SCALE, X.std(axis=0))
        self.measured_ = np.flatnonzero(~flag)
        self.knots_, self.ranks_ = [], []
        for column in np.sort(X[:, self.measured_].T):
            knots = np.unique(np.quantile(column, np.linspace(0, 1, 33), method="nearest"))
            middle = (np.searchsorted(column, knots) + np.searchsorted(column, knots, "right")) / (2 * len(column))
            self.knots_.append(knots)
            self.ranks_.append((middle - 0.5) * np.sqrt(12))
        return self

    def transform(self, X: Array) -> Array:
        X = np.where(np.isnan(X), self.centre_, X)
        shaped = np.clip((X - self.centre_) / self.scale_, -3, 3)
        for column, knots, ranks in zip(self.measured_, self.knots_, self.ranks_):
            shaped[:, column] = (shaped[:, column] + np.interp(X[:, column], knots, ranks)) / 2
        return shaped


def explained_share(X: Array, y: Array, variance: Array) -> Array:
    """The share of each column's variance that lies between the classes."""
    between = sum(np.mean(y == c) * (X[y == c].mean(axis=0) - X.mean(axis=0)) ** 2 for c in np.unique(y))
    return between / np.maximum(np.maximum(variance, X.var(axis=0)), 1e-12)


def relevance(share: Array, y: Array) -> Array:
    """A scale for each column, at most 1: the root of its F statistic, less what noise alone would give."""
    evidence = np.maximum(share * len(y) / y.max() - 1, 0) + 0.5
    return np.sqrt(evidence / evidence.max())


def principal_axes(X: Array, count: int) -> Array:
    width = X.shape[1]
    return eigh(X.T @ X, subset_by_index=(max(width - count, 0), width - 1))[1]


class Linear(BaseEstimator):
    """A logistic regression whose penalty spares the relevant columns."""

    def fit(self, X: Array, y: Array, scale: Array, weight: Array | None = None) -> Self:
        fitted = LogisticRegression(C=0.3, tol=1e-3, max_iter=200).fit(X * scale, y, weight)
        terms = np.column_stack([fitted.coef_ * scale, fitted.intercept_])
        self.terms_ = np.vstack([0 * terms, terms]) if len(terms) == 1 else terms
        return self

    def predict_proba(self, X: Array) -> Array:
        return softmax(X @ self.terms_[:, :-1].T + self.terms_[:, -1], axis=1)


class Forest(BaseEstimator):
    """A forest that also sees the table's principal components, and each measurement three times."""

    def fit(self, X: Array, y: Array, axes: Array, measured: Array, seed: int) -> Self:
        self.axes_, self.columns_ = axes, np.concatenate([np.arange(X.shape[1]), measured, measured])
        leaf = 1 + int(np.sqrt(len(y)) / 6)
        self.trees_ = RandomForest(150, min_samples_leaf=leaf, random_state=seed)
        self.trees_.fit_checked(self._inputs(X), y, np.arange(y.max() + 1), None)
        return self

    def _inputs(self, X: Array) -> Array:
        return np.hstack([X.take(self.columns_, axis=1), X @ self.axes_])

    def predict_proba(self, X: Array) -> Array:
        return self.trees_.proba_checked(self._inputs(X))


def blended(linear: Array, forest: Array, forest_share: float, sharpness: float, offsets: Array) -> Array:
    return softmax(sharpness * np.log((1 - forest_share) * linear + forest_share * forest + 1e-4) + offsets, axis=1)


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
        parts = self.linear.predict_proba(shaped), self.forest.predict_proba(shaped)
        return blended(*parts, self.forest_share, self.sharpness, self.offsets)
