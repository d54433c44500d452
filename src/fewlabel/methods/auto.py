"""The method for those who want the best model and no study. docs/accuracy.md has its ablations."""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Blend, Forest, Linear, Shaper, blended, explained_share, principal_axes, relevance
from fewlabel.methods.member import Member
from fewlabel.methods.task import NO_ROWS, Batch, Task

# How many rows each step uses at most, which bounds its time on a large table.
_SAMPLE = 5000  # rows that are enough to learn the table's shape, or to calibrate on
_CANDIDATES = 1000  # unlabelled rows that get a pseudo-label
_ROWS_FOR_WEIGHTED_AXES = 2000  # rows behind the axes that every fold finds anew

_FOLDS = 4  # of the cross-validation that sets the blend
_TABLE_AXES = 3  # principal components of the table that the forest sees
_WEIGHTED_AXES = 2  # and those of the table with its columns scaled by their relevance
_MOST_PSEUDO_WEIGHT = 0.5  # one pseudo-label counts as at most this much of a true one

# Matching the predicted class shares to the labelled ones.
_FEWEST_TO_MATCH = 20  # with fewer rows to measure shares on, none are matched and no pseudo-labels are made
_ENOUGH_UNLABELLED = 200  # this many real unlabelled rows are used even if there are more labelled ones
_OFFSET_STEPS = 30  # corrections of the offsets that match the mean probabilities
_WEIGHT_PASSES = 8  # passes over the classes for the weights that match the predicted classes
_SHARE_TOLERANCE = 0.1  # a share is left alone within this fraction of itself, or of the rest if that is smaller

# The blends that are tried, and the normal priors over them.
_FOREST_SHARES = np.linspace(0, 1, 11)
_LOG_SHARPNESSES = np.linspace(-1.5, 1.5, 13)
_FOREST_SHARE_MEAN, _FOREST_SHARE_DEVIATION = 0.3, 0.3
_LOG_SHARPNESS_DEVIATION = 0.5  # around 0, which leaves the probabilities as they are

_TINY = 1e-9  # keeps the logarithm of a probability finite, and is the least spread that tells rows apart


class AutoSSL(SelfLabelled):
    """A logistic regression and a forest, blended by their cross-validated loss.

    It needs no base learner and no tuning. Unlabelled rows give it the columns' ranks and principal components,
    pseudo-labels for the regression, and the weights at which the predicted class shares match the labelled ones.
    So it assumes that the labelled rows are a random sample.

    `predict_proba` is calibrated. `predict` applies `decision_weights_`, so it names a rare class about as often as
    it occurs, and is not always the likeliest class.

    Parameters
    ----------
    pseudo_weight : float, default=40
        All pseudo-labels together count as at most this many labelled rows. 0 turns them off.
    weigh_columns : bool, default=True
        Penalise the columns that separate the classes less than the others.
    match_shares : bool, default=True
        If False, `predict` names the likeliest class.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    decision_weights_ : ndarray
        The factor by which `predict` multiplies each class's probability.
    members_ : list of Member
        One member, which holds the blend.
    rounds_ : list of Batch
        The one round of pseudo-labels, if there were any.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import AutoSSL
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = AutoSSL(random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    >>> model.predict_proba(X).shape
    (100, 2)
    """

    def __init__(
        self,
        *,
        pseudo_weight: float = 40,
        weigh_columns: bool = True,
        match_shares: bool = True,
        random_state: Seed = None,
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
        labelled = task.labelled
        is_real = ~task.synthetic[task.unlabelled]
        real_unlabelled = task.unlabelled[is_real][:_SAMPLE]
        some_labelled = task.random.permutation(labelled.rows)[:_SAMPLE]
        sample = task.X[np.concatenate([some_labelled, real_unlabelled])]
        shaper = Shaper().fit(sample)
        fitter = _PairFitter(self, task, shaper, shaper.transform(sample), real_unlabelled)
        linear, forest, pseudo_labelled = fitter.fit(labelled)
        task.record([pseudo_labelled])

        to_calibrate_on = labelled.where(task.random.permutation(len(labelled.rows))[:_SAMPLE])
        by_linear, by_forest, truth = fitter.out_of_fold(to_calibrate_on)
        forest_share, sharpness = _posterior_blend(by_linear, by_forest, truth)

        # Class shares are matched on rows that the models have not seen: unlabelled ones if there are enough.
        if len(real_unlabelled) >= min(len(truth), _ENOUGH_UNLABELLED):
            shaped = shaper.transform(task.X[real_unlabelled])
            by_linear, by_forest = linear.predict_proba(shaped), forest.predict_proba(shaped)
        offsets, weights = np.zeros(task.n_classes), np.ones(task.n_classes)
        if len(by_linear) >= _FEWEST_TO_MATCH:
            for _ in range(_OFFSET_STEPS):
                proba = blended(by_linear, by_forest, forest_share, sharpness, offsets)
                offsets += np.log(task.shares / proba.mean(axis=0))
            if self.match_shares:
                proba = blended(by_linear, by_forest, forest_share, sharpness, offsets)
                weights = share_weights(proba, task.shares)
        self.decision_weights_ = weights[task.own_code]
        blend = Blend(shaper, linear, forest, forest_share, sharpness, offsets)
        return [Member(blend, np.arange(task.n_classes), task.n_classes)]

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's class with the largest probability times `decision_weights_`."""
        best = (self.predict_proba(X) * self.decision_weights_).argmax(axis=1)
        return self.classes_[best]


class _PairFitter:
    """Fits the regression and the forest on any part of the labelled rows. All rows that it keeps are shaped."""

    def __init__(self, method: AutoSSL, task: Task, shaper: Shaper, sample: Array, real_unlabelled: Array) -> None:
        self.method, self.task, self.shaper, self.sample = method, task, shaper, sample
        self.variance = sample.var(axis=0)
        self.table_axes = principal_axes(sample, _TABLE_AXES)
        self.candidates = task.unlabelled[:_CANDIDATES]
        self.pool = self._shaped(self.candidates)  # real or synthetic
        self.real_pool = self._shaped(real_unlabelled[:_CANDIDATES])

    def _shaped(self, rows: Array) -> Array:
        return self.shaper.transform(self.task.X[rows])

    def _column_scale(self, explained: Array, y: Array) -> Array:
        return relevance(explained, y) if self.method.weigh_columns else np.ones(len(explained))

    def fit(self, labelled: Batch) -> tuple[Linear, Forest, Batch]:
        """Both models, and the pseudo-labels on which the regression was refitted."""
        X, y = self._shaped(labelled.rows), labelled.labels
        explained = explained_share(X, y, self.variance)
        scale = self._column_scale(explained, y)
        weighted_axes = principal_axes(self.sample[:_ROWS_FOR_WEIGHTED_AXES] * scale, _WEIGHTED_AXES)
        axes = np.hstack([self.table_axes, scale[:, None] * weighted_axes])
        linear = Linear().fit(X, y, scale)
        forest = Forest().fit(X, y, axes, self.shaper.measured_, self.task.seed())
        if not self.method.pseudo_weight or len(self.real_pool) < _FEWEST_TO_MATCH:
            return linear, forest, NO_ROWS

        guesses = self._pseudo_labels(linear, forest)
        pool_weight = min(self.method.pseudo_weight, _MOST_PSEUDO_WEIGHT * len(guesses))
        explained_in_pool = explained_share(self.pool, guesses, self.variance)
        explained = np.average([explained, explained_in_pool], axis=0, weights=[len(y), pool_weight])
        scale = self._column_scale(explained, y)
        row_weights = np.concatenate([np.ones(len(y)), np.full(len(guesses), pool_weight / len(guesses))])
        linear = Linear().fit(np.vstack([X, self.pool]), np.concatenate([y, guesses]), scale, row_weights)
        return linear, forest, Batch(self.candidates, guesses)

    def _pseudo_labels(self, linear: Linear, forest: Forest) -> Array:
        """Labels in the true proportions, so that self-labelling cannot drift towards the largest class."""
        on_real = linear.predict_proba(self.real_pool) + forest.predict_proba(self.real_pool)
        on_pool = linear.predict_proba(self.pool) + forest.predict_proba(self.pool)
        weights = share_weights(on_real, self.task.shares)
        return (on_pool * weights).argmax(axis=1)

    def out_of_fold(self, labelled: Batch) -> tuple[Array, Array, Array]:
        """The regression's and the forest's probabilities for rows that they did not see, and those rows' labels."""
        fold = _stratified_folds(labelled.labels, self.task.n_classes)
        by_linear, by_forest = np.zeros((2, len(fold), self.task.n_classes))
        tested = fold >= 0
        for number in np.unique(fold[tested]):
            held_out = fold == number
            linear, forest, _ = self.fit(labelled.where(~held_out))
            shaped = self._shaped(labelled.rows[held_out])
            by_linear[held_out] = linear.predict_proba(shaped)
            by_forest[held_out] = forest.predict_proba(shaped)
        return by_linear[tested], by_forest[tested], labelled.labels[tested]


def _stratified_folds(labels: Array, n_classes: int) -> Array:
    """Each row's fold, or -1 for a row that is never held out. Every training part has every class."""
    counts = np.bincount(labels, minlength=n_classes)
    if not counts.all():
        return np.full(len(labels), -1)
    rank_by_class = np.argsort(np.argsort(labels, kind="stable"))
    fold = rank_by_class % _FOLDS
    fold[counts[labels] < 2] = -1  # a class's only row stays in every training part
    return fold


def _posterior_blend(by_linear: Array, by_forest: Array, truth: Array) -> tuple[float, float]:
    """The forest's share and the sharpness, as posterior means: few labels leave them near the prior."""
    grid = np.array(list(itertools.product(_FOREST_SHARES, _LOG_SHARPNESSES)))
    share_penalty = (grid[:, 0] - _FOREST_SHARE_MEAN) ** 2 / _FOREST_SHARE_DEVIATION**2
    sharpness_penalty = grid[:, 1] ** 2 / _LOG_SHARPNESS_DEVIATION**2
    log_posterior = -(share_penalty + sharpness_penalty) / 2
    if len(truth):
        rows, no_offsets = np.arange(len(truth)), np.zeros(by_linear.shape[1])
        for i, (share, log_sharpness) in enumerate(grid):
            proba = blended(by_linear, by_forest, share, np.exp(log_sharpness), no_offsets)
            log_posterior[i] += np.log(proba[rows, truth] + _TINY).sum()
    share, log_sharpness = softmax(log_posterior) @ grid
    return float(share), float(np.exp(log_sharpness))


def share_weights(proba: Array, shares: Array) -> Array:
    """A factor for each class, such that the largest weighted probability names each class with its share."""
    n_classes = len(shares)
    scores = np.log(proba + _TINY)
    predicted_shares = np.bincount(scores.argmax(axis=1), minlength=n_classes) / len(scores)
    tolerance = _SHARE_TOLERANCE * np.minimum(shares, 1 - shares)
    close_enough = (np.abs(predicted_shares - shares) < tolerance).all()
    all_rows_alike = np.ptp(scores, axis=0).max() < _TINY
    if close_enough or all_rows_alike:
        return np.ones(n_classes)
    offsets = np.zeros(n_classes)
    for _ in range(_WEIGHT_PASSES):
        for label in range(n_classes):  # move one class until it leads in its share of the rows
            moved = scores + offsets
            best_other = np.delete(moved, label, axis=1).max(axis=1)
            lead = moved[:, label] - best_other
            offsets[label] -= np.quantile(lead, 1 - shares[label])
    return np.exp(offsets - offsets.max())
