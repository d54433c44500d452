"""One fitted copy of a base learner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array


def take(X: Array | pd.DataFrame, rows: Array | None = None, columns: Array | None = None) -> Array | pd.DataFrame:
    """Part of an array or of a DataFrame."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[slice(None) if rows is None else rows, slice(None) if columns is None else columns]
    X = X if rows is None else X.take(rows, axis=0)
    return X if columns is None else X.take(columns, axis=1)


@dataclass
class Member:
    """A fitted learner, with what is needed to line its probabilities up with other members'."""

    estimator: BaseEstimator | None  # None if the member saw one class only, which most learners refuse
    classes: Array  # the class of each of the estimator's probability columns
    n_classes: int
    columns: Array | None = None  # those that the estimator sees; None for all

    def proba(self, X: Array | pd.DataFrame) -> Array:
        """Probabilities of shape (n_rows, n_classes), for rows that have all the columns."""
        if self.estimator is None:
            return self.widen(np.ones((len(X), 1)))
        X = take(X, columns=self.columns)
        if hasattr(self.estimator, "proba_checked"):
            return self.widen(self.estimator.proba_checked(X))
        with np.errstate(all="ignore"):
            proba = np.asarray(self.estimator.predict_proba(X), np.float64)
        # Naive Bayes on constant columns, or a graph that reaches no label, has no opinion.
        has_opinion = proba.sum(axis=1, keepdims=True) > 0
        return self.widen(np.where(has_opinion, proba, 1 / proba.shape[1]))

    def widen(self, proba: Array) -> Array:
        """One column for every class, whichever the estimator saw."""
        full = np.zeros((len(proba), self.n_classes), order="F")
        for column, label in zip(proba.T, self.classes):
            full[:, label] = column
        return full
