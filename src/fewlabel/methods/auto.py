"""The method for those who want the best model and no study. docs/accuracy.md has its ablations."""

import itertools
from typing import Any

import numpy as np
from scipy.special import softmax

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Blend, Forest, Linear, Shaper, blended, explained_share, principal_axes, relevance
from fewlabel.methods.member import Member
from fewlabel.methods.task import NO_ROWS, Batch, Task

_SAMPLE = 5000  # rows that are enough to learn the table's shape, or to calibrate on
_CANDIDATES = 1000
_FOLDS = 4


class AutoSSL(SelfLabelled):
    """A logistic regression and a forest, blended by their cross-validated loss.

    Unlabelled rows give the columns' ranks and principal components, pseudo-labels that together count as
    `pseudo_weight` labelled rows, and the offsets at which predicted class shares match the labelled ones.

    `predict_proba` is calibrated. `predict` applies the offsets, `decision_weights_`, so it names a rare
    class about as often as it occurs, and is not always the likeliest class.
    """

    def __init__(
        self,
        *,
        pseudo_weight: float = 40,
        weigh_columns: bool = True,
        match_shares: bool = True,
        random_state: Any = None,
    ) -> None:
        self.pseudo_weight = pseudo_weight
        self.weigh_columns = weigh_columns
        self.match_shares = match_shares
        self.random_state = random_state

    def check_parameters(self) -> None:
        params.between("pseudo_weight", self.pseudo_weight, 0, np.inf)
        params.one_of("weigh_columns", self.weigh_columns, True, False)
        params.one_of("match_shares", self.match_shares, True, False)

    def _learn(self, task: Task) -> list[Member]:
        real = task.unlabelled[~task.synthetic[task.unlabelled]][:_SAMPLE]
        labelled = task.labelled
        seen = task.X[np.concatenate([task.random.permutation(labelled.rows)[:_SAMPLE], real])]
        shaper = Shaper().fit(seen)
        fitter = _Fitter(self, task, shaper, shaper.transform(seen), real)
        linear, forest, pseudo = fitter.fit(labelled)
        task.record([pseudo])

        parts, truth = fitter.out_of_fold(labelled.where(task.random.permutation(len(labelled.rows))[:_SAMPLE]))
        forest_share, sharpness = _posterior_blend(*parts, truth)
        # Class shares are matched on rows that the models have not seen: unlabelled ones if there are enough.
        if len(real) >= min(len(truth), 200):
            rows = shaper.transform(task.X[real])
            parts = linear.predict_proba(rows), forest.predict_proba(rows)
        offsets, weights = np.zeros(task.n_classes), np.ones(task.n_classes)
        if len(parts[0]) >= 20:
            for _ in range(30):
                offsets += np.log(task.shares / blended(*parts, forest_share, sharpness, offsets).mean(axis=0))
            if self.match_shares:
                weights = share_weights(blended(*parts, forest_share, sharpness, offsets), task.shares)
        self.decision_weights_ = weights[task.own_code]
        whole = Blend(shaper, linear, forest, forest_share, sharpness, offsets)
        return [Member(whole, np.arange(task.n_classes), task.n_classes)]

    def predict(self, X: Any) -> Array:
        best = (self.predict_proba(X) * self.decision_weights_).argmax(axis=1)
        return self.classes_[best]


class _Fitter:
    """Fits the two models on any part of the labelled rows."""

    def __init__(self, method: AutoSSL, task: Task, shaper: Shaper, seen: Array, real: Array) -> None:
        self.method, self.task, self.shaper, self.seen = method, task, shaper, seen
        self.variance, self.axes = seen.var(axis=0), principal_axes(seen, 3)
        self.candidates = task.unlabelled[:_CANDIDATES]
        self.pool, self.real = self._rows(self.candidates), self._rows(real[:_CANDIDATES])

    def _rows(self, rows: Array) -> Array:
        return self.shaper.transform(self.task.X[rows])

    def _scale(self, share: Array, y: Array) -> Array:
        return relevance(share, y) if self.method.weigh_columns else np.ones(len(share))

    def fit(self, labelled: Batch) -> tuple[Linear, Forest, Batch]:
        X, y, worth = self._rows(labelled.rows), labelled.labels, self.method.pseudo_weight
        share = explained_share(X, y, self.variance)
        scale = self._scale(share, y)
        axes = np.hstack([self.axes, scale[:, None] * principal_axes(self.seen[:2000] * scale, 2)])
        linear, forest = Linear().fit(X, y, scale), Forest().fit(X, y, axes, self.shaper.measured_, self.task.seed())
        if not worth or len(self.real) < 20:
            return linear, forest, NO_ROWS
        # Labels in the true proportions, so that self-labelling cannot drift towards the largest class.
        on_real, on_pool = (linear.predict_proba(rows) + forest.predict_proba(rows) for rows in (self.real, self.pool))
        guess = (on_pool * share_weights(on_real, self.task.shares)).argmax(axis=1)
        worth = min(worth, len(guess) / 2)
        share = np.average([share, explained_share(self.pool, guess, self.variance)], axis=0, weights=[len(y), worth])
        weight = np.concatenate([np.ones(len(y)), np.full(len(guess), worth / len(guess))])
        linear = Linear().fit(np.vstack([X, self.pool]), np.concatenate([y, guess]), self._scale(share, y), weight)
        return linear, forest, Batch(self.candidates, guess)

    def out_of_fold(self, labelled: Batch) -> tuple[tuple[Array, Array], Array]:
        """Both models' probabilities for rows that they did not see, and those rows' labels."""
        counts, n_classes = np.bincount(labelled.labels), self.task.n_classes
        fold = np.argsort(np.argsort(labelled.labels, kind="stable")) % _FOLDS
        fold[counts[labelled.labels] < 2] = -1  # a class's only row stays in every training part
        parts = np.zeros((2, len(fold), n_classes))
        if len(counts) < n_classes or not counts.all():
            fold[:] = -1
        for number in np.unique(fold[fold >= 0]):
            models, rows = self.fit(labelled.where(fold != number))[:2], self._rows(labelled.rows[fold == number])
            parts[:, fold == number] = [model.predict_proba(rows) for model in models]
        return (parts[0, fold >= 0], parts[1, fold >= 0]), labelled.labels[fold >= 0]


def _posterior_blend(linear: Array, forest: Array, truth: Array) -> tuple[float, float]:
    """The forest's share and the sharpness, as posterior means: few labels leave them near the prior."""
    grid = np.array(list(itertools.product(np.linspace(0, 1, 11), np.linspace(-1.5, 1.5, 13))))
    log_prior = -((grid[:, 0] - 0.3) ** 2 / 0.3**2 + grid[:, 1] ** 2 / 0.5**2) / 2
    rows, level = np.arange(len(truth)), np.zeros(linear.shape[1])
    fit = (
        [np.log(blended(linear, forest, share, np.exp(s), level)[rows, truth] + 1e-9).sum() for share, s in grid]
        if len(truth)
        else 0
    )
    share, log_sharpness = softmax(log_prior + fit) @ grid
    return float(share), float(np.exp(log_sharpness))


def share_weights(proba: Array, shares: Array) -> Array:
    """A factor for each class, such that the largest weighted probability names each class with its share."""
    scores, offsets = np.log(proba + 1e-9), np.zeros(len(shares))
    named = np.bincount(scores.argmax(axis=1), minlength=len(shares)) / len(scores)
    if (np.abs(named - shares) < 0.1 * np.minimum(shares, 1 - shares)).all() or np.ptp(scores, axis=0).max() < 1e-9:
        return np.exp(offsets)
    for label in list(range(len(shares))) * 8:
        moved = scores + offsets
        lead = moved[:, label] - np.delete(moved, label, axis=1).max(axis=1)
        offsets[label] -= np.quantile(lead, 1 - shares[label])
    return np.exp(offsets - offsets.max())
