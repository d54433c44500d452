"""The seam between a method and its base learner: the rows of one fit, and all that is done with them."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from fewlabel.arrays import Array
from fewlabel.labels import UNLABELLED
from fewlabel.methods.member import Member, take
from fewlabel.trees.binning import distinct_rows
from fewlabel.trees.predictor import Ranked

SEED_LIMIT = 2**31 - 1  # seeds stay below this, so that they fit in 32 signed bits

# These choose the fastest of several ways in which `Task.proba` can get the same probabilities.
_FEW_ROWS = 0.2  # up to this share of all rows, just the rows that were asked for are predicted
_NEARLY_ALL_ROWS = 0.9  # from this share on, all rows are predicted, which saves copying those asked for
_COLUMNS_A_TREE_REPAYS = 4  # the rows are ranked once one tree has asked for every so many columns
_MOST_ROWS_TO_MERGE = 50_000  # a larger table is not searched for equal rows
_WORTH_MERGING = 0.8  # equal rows are predicted once if that leaves less than this share of the rows


class Batch(NamedTuple):
    """Rows, and the labels that they are trained with.

    Attributes
    ----------
    rows : ndarray of int
        Positions in the table that the method was given.
    labels : ndarray
        One label for each row. Within a `Task`, these are the task's own class numbers.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.methods.task import Batch
    >>> batch = Batch(np.array([4, 7, 9]), np.array([0, 1, 1]))
    >>> batch.where(batch.labels == 1)
    Batch(rows=array([7, 9]), labels=array([1, 1]))
    >>> batch.plus(Batch(np.array([2]), np.array([0]))).rows
    array([4, 7, 9, 2])
    """

    rows: Array
    labels: Array

    def where(self, keep: Array) -> Batch:
        """The part that `keep` selects, as a mask or as positions within this batch."""
        return Batch(self.rows[keep], self.labels[keep])

    def plus(self, *others: Batch) -> Batch:
        """This batch followed by the others."""
        return Batch._make(np.concatenate(parts) for parts in zip(self, *others))


NO_ROWS = Batch(np.empty(0, np.intp), np.empty(0, np.intp))


class Task:
    """The rows of one fit, and what a method can do with them.

    `SelfLabelled.fit` makes one and passes it to `_learn`. A method names rows by their positions, and never needs
    to touch `X`. Classes are numbered here from the rarest up, and equally rare ones as they appear. So a tie goes
    to the rarer class, whatever the names.

    Parameters
    ----------
    X : ndarray or DataFrame
        All rows, validated. An array holds float64.
    codes : ndarray of int
        Each row's place in `classes`, or -1 if it is unlabelled.
    classes : ndarray
        The classes, sorted.
    synthetic : ndarray of bool
        True for the rows that a generator made.
    seed : int
        Seeds `random`.

    Attributes
    ----------
    labelled : Batch
        The labelled rows, with the task's own class numbers.
    unlabelled : ndarray of int
        The positions of the other rows, shuffled.
    shares : ndarray
        Each class's share of the labelled rows.
    n_features, n_classes : int
        The numbers of columns and of classes.
    random : numpy.random.Generator
        The source of all of a method's random choices.
    own_code, sorted_code : ndarray of int
        `own_code` turns a place in `classes` into the task's class number, and `sorted_code` turns it back.
    rounds : list of Batch
        What `record` has noted.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.methods.task import Task
    >>> from fewlabel.trees import DecisionTree
    >>> X = np.array([[0.0], [1.0], [10.0], [9.0]])
    >>> task = Task(X, np.array([0, 0, 1, -1]), np.array(["fail", "pass"]), np.zeros(4, bool), seed=0)
    >>> task.labelled  # "pass" is rarer, so it is class 0 here
    Batch(rows=array([0, 1, 2]), labels=array([1, 1, 0]))
    >>> [learner] = task.learners(DecisionTree(), 1)
    >>> task.proba(task.fit(learner, task.labelled), task.unlabelled)
    array([[1., 0.]])
    """

    def __init__(self, X: Array | pd.DataFrame, codes: Array, classes: Array, synthetic: Array, seed: int) -> None:
        self.X, self.codes, self.classes, self.synthetic = X, codes, classes, synthetic
        self.n_features, self.n_classes = X.shape[1], len(classes)
        self.random = np.random.default_rng(seed)
        known = np.flatnonzero(codes != UNLABELLED)
        by_appearance = pd.unique(codes[known])
        counts = np.bincount(codes[known])[by_appearance]
        self.sorted_code = by_appearance[np.argsort(counts, kind="stable")]
        self.own_code = np.argsort(self.sorted_code)
        self.labelled = Batch(known, self.own_code[codes[known]])
        # Shuffled, so that the order of a file does not decide among equally confident rows.
        self.unlabelled = self.random.permutation(np.flatnonzero(codes == UNLABELLED))
        self.shares = np.bincount(self.labelled.labels) / len(known)
        self.rounds: list[Batch] = []
        self._neighbours: dict[int, list[tuple[str, int]]] = {}  # a learner's k, to be capped at its rows
        self._trees_asked = 0
        self._ranking_tried = False
        self._ranked: Ranked | None = None
        self._distinct_by_columns: dict[bytes, tuple[Array | None, Array | None]] = {}

    def seed(self) -> int:
        """Draw a new seed, for a library that takes no `numpy.random.Generator`."""
        return int(self.random.integers(SEED_LIMIT))

    def learners(self, estimator: BaseEstimator, count: int, *, reseed: bool = True) -> list[BaseEstimator]:
        """Make unfitted copies of a base learner, to pass to `fit`.

        Parameters
        ----------
        estimator : classifier
            The base learner. It is not changed.
        count : int
            How many copies to make.
        reseed : bool, default=True
            Give each copy a seed of its own. If False, a seed that the user set stays.

        Returns
        -------
        list of classifiers
        """
        if hasattr(estimator, "fit_checked"):  # our trees, which `fit` will not ask to check anything
            estimator.check_parameters()
        template, settings = clone(estimator), estimator.get_params()
        to_seed, neighbours = [], []
        for name, value in settings.items():  # by their endings, to reach into pipelines and ensembles
            if name.endswith("class_weight") and isinstance(value, dict):
                by_code = {code: value.get(label, 1.0) for code, label in enumerate(self.classes)}
                template.set_params(**{name: by_code})
            elif name.endswith("random_state") and (reseed or value is None):
                to_seed.append(name)
            elif name.endswith("n_neighbors") and value:
                neighbours.append((name, value))
        learners = []
        for _ in range(count):
            seeds = {name: self.seed() for name in to_seed}
            learner = _copy(template).set_params(**seeds)
            self._neighbours[id(learner)] = neighbours
            learners.append(learner)
        return learners

    def fit(
        self, learner: BaseEstimator, batch: Batch, columns: Array | None = None, weight: Array | None = None
    ) -> Member:
        """Fit a copy of `learner`, so that the same learner can be passed again in the next round.

        Parameters
        ----------
        learner : classifier
            One of those that `learners` made.
        batch : Batch
            The rows to train on, and their labels.
        columns : ndarray of int, optional
            The positions of the columns that the member sees. By default, all.
        weight : ndarray of float, optional
            A weight for each row of the batch. A learner that takes no weights is fitted without them.

        Returns
        -------
        Member
        """
        codes = self.sorted_code[batch.labels]
        is_present = np.bincount(codes, minlength=self.n_classes) > 0
        present = np.flatnonzero(is_present)
        member = Member(None, self.own_code[present], self.n_classes, columns)
        if len(present) == 1:
            return member
        X = take(self.X, batch.rows, columns)
        place_among_present = np.cumsum(is_present) - 1
        y = place_among_present[codes]  # XGBoost wants 0..k-1
        member.estimator = estimator = _copy(learner)
        if hasattr(estimator, "fit_checked"):
            estimator.fit_checked(X, y, present, weight)
            return member
        for name, k in self._neighbours.get(id(learner), []):
            if k > len(y):
                estimator.set_params(**{name: len(y)})
        if weight is not None and has_fit_parameter(estimator, "sample_weight"):
            estimator.fit(X, y, sample_weight=weight)
        else:
            estimator.fit(X, y)
        if not hasattr(estimator, "predict_proba"):  # a stack knows only once it is fitted
            raise ValueError(f"The base learner must have predict_proba; {type(estimator).__name__} has none.")
        return member

    def proba(self, member: Member, rows: Array) -> Array:
        """The member's probabilities for the rows at these positions, of shape (len(rows), n_classes)."""
        if len(rows) == 0:
            return np.empty((0, self.n_classes))
        share_asked = len(rows) / len(self.X)
        if member.estimator is None or share_asked <= _FEW_ROWS:
            return member.proba(take(self.X, rows))
        # Predict the whole table, each distinct row once, and then pick the rows that were asked for.
        distinct, place = self._distinct(member.columns)
        ranked = self._ranked_for(member.estimator)
        if ranked is not None:
            ranked = ranked if distinct is None else ranked.take(distinct)
            proba = member.widen(member.estimator.proba_checked(ranked, member.columns))
        elif distinct is None and share_asked < _NEARLY_ALL_ROWS:
            return member.proba(take(self.X, rows))
        else:
            proba = member.proba(take(self.X, distinct))
        wanted = rows if place is None else place[rows]
        return proba.T.take(wanted, axis=1).T  # stays column by column in memory, as `widen` made it

    def _ranked_for(self, estimator: BaseEstimator) -> Ranked | None:
        """All rows in the form that our trees predict fastest, once enough trees have asked to repay making it."""
        if not hasattr(estimator, "prepare"):
            return None
        self._trees_asked += estimator.n_trees
        if _COLUMNS_A_TREE_REPAYS * self._trees_asked < self.n_features:
            return None
        if not self._ranking_tried:
            self._ranked = estimator.prepare(self.X)  # None for rows that cannot be ranked
            self._ranking_tried = True
        return self._ranked

    def _distinct(self, columns: Array | None) -> tuple[Array | None, Array | None]:
        """The rows that differ in these columns, and each row's place among them, if that saves much."""
        if isinstance(self.X, pd.DataFrame) or len(self.X) > _MOST_ROWS_TO_MERGE:
            return None, None
        key = b"" if columns is None else columns.tobytes()
        if key not in self._distinct_by_columns:
            cells = np.require(take(self.X, None, columns), requirements=["C", "W"])
            distinct, place = distinct_rows(cells.view(np.uint64))  # compares the floats' bits
            saves_much = len(distinct) < _WORTH_MERGING * len(place)
            self._distinct_by_columns[key] = (distinct, place) if saves_much else (None, None)
        return self._distinct_by_columns[key]

    def mean_proba(self, members: list[Member], rows: Array) -> Array:
        """The mean of the members' probabilities for the rows at these positions."""
        return sum((self.proba(member, rows) for member in members), np.zeros(1)) / len(members)

    def predict(self, member: Member, rows: Array) -> Array:
        """The member's likeliest label for the rows at these positions."""
        return self.proba(member, rows).argmax(axis=1)

    def bootstrap(self) -> Batch:
        """Labelled rows drawn with replacement. The first draws take one row of each class, so none is lost."""
        labels = self.labelled.labels
        drawn = self.random.integers(len(labels), size=len(labels))
        for label in range(self.n_classes):
            drawn[label] = self.random.choice(np.flatnonzero(labels == label))
        return self.labelled.where(drawn)

    def points(self, rows: Array | None = None) -> Array:
        """The rows as complete numbers, for the steps that measure distances.

        Text is one-hot encoded, and a blank gets its column's mean.
        """
        X = pd.get_dummies(self.X).to_numpy(float) if isinstance(self.X, pd.DataFrame) else self.X
        chosen = take(X, rows)
        blank = np.isnan(chosen)
        if not blank.any():
            return chosen
        means = pd.DataFrame(X).mean().fillna(0).to_numpy()
        return np.where(blank, means, chosen)

    def record(self, batches: Iterable[Batch]) -> bool:
        """Note the pseudo-labels of one round, and say whether there were any."""
        added = NO_ROWS.plus(*batches)
        if len(added.rows):
            self.rounds.append(added)
        return len(added.rows) > 0


def _copy(learner: BaseEstimator) -> BaseEstimator:
    # It is a clone already, and cloning again takes as long as fitting a tree. Our trees hold nothing nested.
    return copy.copy(learner) if hasattr(learner, "fit_checked") else copy.deepcopy(learner)
