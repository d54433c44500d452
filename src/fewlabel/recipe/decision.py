"""From a method's probabilities to a decision about the positive class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator, clone

from fewlabel.arrays import Array
from fewlabel.data.splits import LabelledKFold
from fewlabel.labels import UNLABELLED

_REFITS = 3  # folds that score the labelled rows, where unlabelled ones are too few
_ODDS_FLOOR = 1e-3  # keeps the log-odds of a tree's 0 and 1 finite, so that they can shift
_VOTE_FLOOR = 1e-6  # the same for the margin
_TIE_BREAK = 1e-4  # too small to reorder rows whose margins differ


@dataclass(frozen=True)
class Decision:
    positive: int  # the place of the positive class
    class_weights: Array  # factors on the probabilities, which let a method name a rare class more often
    shift: float = 0.0  # added to the positive class's log-odds, to reach a known prevalence
    threshold: float = 0.0  # how far the positive class must lead to be named

    def shifted(self, proba: Array) -> Array:
        """The probabilities, corrected to the prevalence."""
        if not self.shift:
            return proba
        positive = expit(log_odds(proba[:, self.positive]) + self.shift)
        others = np.delete(proba, self.positive, axis=1) + 1e-12
        others *= ((1 - positive) / others.sum(axis=1))[:, None]
        return np.insert(others, self.positive, positive, axis=1)

    def margin(self, proba: Array) -> tuple[Array, Array]:
        """How far the positive class leads the best other one, beyond the threshold; and which that other is."""
        votes = proba * self.class_weights
        positive = votes[:, self.positive].copy()
        votes[:, self.positive] = -1
        lead = np.log(positive + _VOTE_FLOOR) - np.log(votes.max(axis=1) + _VOTE_FLOOR)
        return lead - self.threshold, votes.argmax(axis=1)

    def tie_break(self, calibrated: Array) -> Array:
        """Added to a margin, it lets a group's threshold part rows that a tree scores alike."""
        return _TIE_BREAK * log_odds(calibrated[:, self.positive])

    def with_prevalence(self, prevalence: float, proba: Array) -> Self:
        """A decision that gives the positive class this share of the rows that `proba` scores."""
        odds = log_odds(proba[:, self.positive])
        shift = brentq(lambda shift: expit(odds + shift).mean() - prevalence, -50, 50)
        return replace(self, shift=shift, threshold=float(np.quantile(self.margin(proba)[0], 1 - prevalence)))


def log_odds(p: Array) -> Array:
    return np.log(p + _ODDS_FLOOR) - np.log(1 - p + _ODDS_FLOOR)


def unseen_proba(
    method: BaseEstimator, X: Array, codes: Array, fit: Callable[..., BaseEstimator], *, every_row: bool = False
) -> Array:
    """Probabilities for rows whose labels the fitted method has not seen, and NaN for the others.

    These are the unlabelled rows. Where they are the minority, or with `every_row`, refits score the labelled rows too.
    """
    known = codes != UNLABELLED
    proba = np.full((len(X), codes.max() + 1), np.nan)
    if not known.all():
        proba[~known] = method.predict_proba(X[~known])
    if known.mean() <= 0.5 and not every_row:
        return proba
    if np.bincount(codes[known]).min() < _REFITS:
        proba[known] = method.predict_proba(X[known])
        return proba
    for train, test in LabelledKFold(_REFITS).split(X, codes):
        proba[test] = fit(clone(method), X[train], codes[train]).predict_proba(X[test])
    return proba
