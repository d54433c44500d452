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
from fewlabel.methods.shares import best_f1_weights, estimated_shares, share_weights, with_mean
from fewlabel.methods.task import NO_ROWS, Batch, Task

# How many rows each step uses at most, which bounds its time on a large table.
_SAMPLE = 5000  # rows that are enough to learn the table's shape, or to calibrate on
_CANDIDATES = 1000  # unlabelled rows that get a pseudo-label
_ROWS_FOR_WEIGHTED_AXES = 2000  # rows behind the axes that every fold finds anew

_TREES, _TREES_WITH_POOL = 100, 60
_FOLDS = 4  # of the cross-validation that sets the blend
_TABLE_AXES = 3  # principal components of the table that the forest sees
_WEIGHTED_AXES = 2  # and those of the table with its columns scaled by their relevance
_MOST_PSEUDO_WEIGHT = 0.5  # one pseudo-label counts as at most this much of a true one

_FEWEST_ROWS = 10  # with fewer to measure on, no line is moved and no pseudo-labels are made
_ENOUGH_UNLABELLED = 200  # this many real unlabelled rows are used even if there are more labelled ones

# The blends that are tried, and the normal priors over them.
_FOREST_SHARES = np.linspace(0, 1, 11)
_LOG_SHARPNESSES = np.linspace(-1.5, 1.5, 13)
_FOREST_SHARE_MEAN, _FOREST_SHARE_DEVIATION = 0.5, 0.15
_LOG_SHARPNESS_DEVIATION = 0.5  # around 0, which leaves the probabilities as they are

_TINY = 1e-9  # keeps the logarithm of a probability finite


class AutoSSL(SelfLabelled):
    """A logistic regression and a forest, blended by their cross-validated loss.

    It needs no base learner and no tuning. Unlabelled rows give it the columns' ranks and principal components,
    pseudo-labels for a second regression and forest, and a better estimate of the classes' shares. It assumes that the
    labelled rows are a random sample.

    `predict_proba` is calibrated. `predict` applies `decision_weights_`, which aim at the best macro F1. So it names a
    rare class about as often as it occurs, and is not always the likeliest class.

    Parameters
    ----------
    pseudo_weight : float, default=20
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
        pseudo_weight: float = 20,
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
        labelled, n_classes = task.labelled, task.n_classes
        real_pool = task.unlabelled[~task.synthetic[task.unlabelled]][:_SAMPLE]
        some = labelled.where(task.random.permutation(len(labelled.rows))[:_SAMPLE])
        sample = task.X[np.concatenate([some.rows, real_pool])]
        shaper = Shaper().fit(sample)
        fitter = _PairFitter(self, task, shaper, shaper.transform(sample))

        linear, forest = fitter.fit(labelled)
        by_linear, by_forest, truth = fitter.out_of_fold(some)
        blend = Blend(shaper, linear, forest, *_posterior_blend(by_linear, by_forest, truth), np.zeros(n_classes))
        on_pool = blend.predict_proba(task.X[real_pool])
        shares = estimated_shares(some.labels, blend.predict_proba(task.X[some.rows]), on_pool)

        if self.pseudo_weight and len(real_pool) >= _FEWEST_ROWS:
            # In the classes' shares, so that self-labelling cannot drift towards the largest class.
            candidates = task.unlabelled[:_CANDIDATES]
            guesses = (blend.predict_proba(task.X[candidates]) * share_weights(on_pool, shares)).argmax(axis=1)
            task.record([pseudo_labelled := Batch(candidates, guesses)])
            second_linear, second_forest = fitter.fit(labelled, pseudo_labelled)
            linear.average_with(second_linear)
            forest.join(second_forest)

        # Scores are calibrated on rows whose labels the models have not seen: unlabelled ones if there are enough.
        if len(real_pool) >= max(min(len(truth), _ENOUGH_UNLABELLED), 1):
            shaped = shaper.transform(task.X[real_pool])
            by_linear, by_forest = linear.predict_proba(shaped), forest.predict_proba(shaped)
        weights = np.ones(n_classes)
        if len(by_linear) >= _FEWEST_ROWS:
            proba = blended(by_linear, by_forest, blend.forest_share, blend.sharpness, blend.offsets)
            proba, blend.offsets = with_mean(proba, shares)
            weights = best_f1_weights(proba) if self.match_shares else weights
        self.decision_weights_ = weights[task.own_code]
        return [Member(blend, np.arange(n_classes), n_classes)]

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's class with the largest probability times `decision_weights_`."""
        best = (self.predict_proba(X) * self.decision_weights_).argmax(axis=1)
        return self.classes_[best]


class _PairFitter:
    """Fits the regression and the forest on any part of the labelled rows. All rows that it keeps are shaped."""

    def __init__(self, method: AutoSSL, task: Task, shaper: Shaper, sample: Array) -> None:
        self.method, self.task, self.shaper, self.sample = method, task, shaper, sample
        self.variance = sample.var(axis=0)
        self.table_axes = principal_axes(sample, _TABLE_AXES)

    def _shaped(self, rows: Array) -> Array:
        return self.shaper.transform(self.task.X[rows])

    def fit(self, labelled: Batch, pseudo_labelled: Batch = NO_ROWS) -> tuple[Linear, Forest]:
        """The columns' weights and the forest's axes come from the true labels alone."""
        X, y = self._shaped(labelled.rows), labelled.labels
        scale = relevance(explained_share(X, y, self.variance), y) if self.method.weigh_columns else np.ones(X.shape[1])
        weighted_axes = principal_axes(self.sample[:_ROWS_FOR_WEIGHTED_AXES] * scale, _WEIGHTED_AXES)
        axes = np.hstack([self.table_axes, scale[:, None] * weighted_axes])
        weight, n_guesses = None, len(pseudo_labelled.rows)
        if n_guesses:
            of_a_guess = min(self.method.pseudo_weight / n_guesses, _MOST_PSEUDO_WEIGHT)
            weight = np.concatenate([np.ones(len(y)), np.full(n_guesses, of_a_guess)])
            X, y = np.vstack([X, self._shaped(pseudo_labelled.rows)]), labelled.plus(pseudo_labelled).labels
        n_trees = _TREES_WITH_POOL if n_guesses else _TREES
        forest = Forest().fit(X, y, axes, self.shaper.measured_, n_trees, self.task.seed(), weight)
        return Linear().fit(X, y, scale, weight), forest

    def out_of_fold(self, labelled: Batch) -> tuple[Array, Array, Array]:
        """The regression's and the forest's probabilities for rows that they did not see, and those rows' labels."""
        fold = _stratified_folds(labelled.labels, self.task.n_classes)
        by_linear, by_forest = np.zeros((2, len(fold), self.task.n_classes))
        tested = fold >= 0
        for number in np.unique(fold[tested]):
            held_out = fold == number
            linear, forest = self.fit(labelled.where(~held_out))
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
