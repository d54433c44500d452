"""What every method shares: validation, label encoding, seeding, the record of rounds, and prediction."""

from collections.abc import Iterable
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.labels import encode_labels, labelled_accuracy
from fewlabel.methods.member import Member, take
from fewlabel.methods.task import SEED_LIMIT, Batch, Task
from fewlabel.methods.voting import democratic_rule, majority_rule, product_rule, sum_rule
from fewlabel.trees import DecisionTree

# Parameters that `check_parameters` knows by name: whole numbers from 1, and numbers from 0 to 1.
_COUNTS = ("k_best", "k_neighbors", "n_neighbors", "subspace_size", "max_unlabelled")
_SHARES = ("threshold", "rejection_threshold", "alpha")

_TIE = 1e-12  # probabilities that are closer than this differ only by rounding


class SelfLabelled(ClassifierMixin, BaseEstimator):
    """The base class of the methods. Subclass it to write your own.

    It validates the input, encodes the labels, seeds the fit and predicts. A subclass stores its parameters,
    `random_state` among them, and writes ``_learn(task)``, which gets a `Task` and returns the fitted members.
    ``self._base()`` is its `estimator`, or a tree if it has none.

    The members' probabilities are averaged, unless the subclass sets `voting` to "product", "majority" or
    "democratic" (which needs `weights_`), or writes its own `_combine`.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The fitted learners that vote.
    member_column_ : ndarray
        For each of `classes_`, its column in a member's probabilities.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        The columns' names, if `X` had any.

    Examples
    --------
    >>> from fewlabel.methods.base import SelfLabelled
    >>> from fewlabel.methods.task import Batch
    >>> class LabelEverything(SelfLabelled):
    ...     def __init__(self, estimator=None, *, random_state=None):
    ...         self.estimator = estimator
    ...         self.random_state = random_state
    ...
    ...     def _learn(self, task):
    ...         [learner] = task.learners(self._base(), 1)
    ...         first = task.fit(learner, task.labelled)
    ...         added = Batch(task.unlabelled, task.predict(first, task.unlabelled))
    ...         task.record([added])
    ...         return [task.fit(learner, task.labelled.plus(added))]
    >>> model = LabelEverything().fit([[0], [10], [9]], ["fail", "pass", None])
    >>> model.rounds_
    [Batch(rows=array([2]), labels=array(['pass'], dtype='<U4'))]
    """

    estimator: BaseEstimator | None
    random_state: Seed
    weights_: Array  # of the members, under democratic voting
    voting: str = "sum"  # or product, majority or democratic: see voting.py
    takes_synthetic_rows: ClassVar[bool] = True
    fewest_members: ClassVar[int] = 1  # 2 where a member is taught by the others

    def _learn(self, task: Task) -> list[Member]:
        """The method itself: return the fitted members that will vote."""
        raise NotImplementedError

    def _combine(self, probas: Iterable[Array]) -> Array:
        """Scores, from each member's probabilities. They are scaled to sum to 1 afterwards."""
        if self.voting == "democratic":
            return democratic_rule(probas, self.weights_, len(self.classes_))
        rules = {"sum": sum_rule, "product": product_rule, "majority": majority_rule}
        return rules[self.voting](probas)

    def _base(self) -> BaseEstimator:
        """The base learner: `estimator`, or the method's default."""
        return DecisionTree() if getattr(self, "estimator", None) is None else self.estimator

    def check_parameters(self) -> None:
        """Raise a `ValueError` for a setting that is out of range. `fit` calls this first."""
        for name, value in self.get_params(deep=False).items():
            if name in ("max_iter", "max_iterations"):
                params.whole(name, value, 0)
            elif name == "n_estimators":
                params.whole(name, value, self.fewest_members)
            elif name in _COUNTS:
                params.whole(name, value, 1, optional=name == "subspace_size")
            elif name in _SHARES:
                params.between(name, value, 0, 1)
            elif name == "poolsize":
                params.between(name, value, 0, np.inf, above=True)

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, synthetic: ArrayLike | None = None) -> Self:
        """Learn from labelled and unlabelled rows together.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns)
            Dense numbers. If the base learner is a `Pipeline`, it gets a pandas or Polars frame as a pandas
            frame, with its column names and any text.
        y : array-like of shape (n_rows,)
            The outcomes. -1, None or NaN marks an unlabelled row.
        synthetic : array-like of bool of shape (n_rows,), optional
            True for the rows that a generator made.

        Returns
        -------
        self
        """
        return self._fit(X, y, synthetic, use_pool=True)

    def fit_without_pool(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, synthetic: ArrayLike | None = None) -> Self:
        """As `fit`, but on the labelled rows alone, and with the same luck. So any difference is due to the pool."""
        return self._fit(X, y, synthetic, use_pool=False)

    def _fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, synthetic: ArrayLike | None, *, use_pool: bool) -> Self:
        self.check_parameters()
        self.classes_, codes = encode_labels(y)
        X = self._validate(X, reset=True)
        synthetic = np.zeros(len(codes), bool) if synthetic is None else np.asarray(synthetic, bool)
        check_consistent_length(X, codes, synthetic)
        if len(self.classes_) < 2:
            raise ValueError(f"The labelled rows hold one class ({self.classes_[0]}); at least two are needed.")
        seed = check_random_state(self.random_state).randint(SEED_LIMIT)
        task = Task(X, codes, self.classes_, synthetic, seed)
        if not use_pool:
            known, random = task.labelled.rows, task.random  # which shuffling the pool has moved on
            task = Task(take(X, known), codes[known], self.classes_, synthetic[known], seed)
            task.random = random
        self.members_ = self._learn(task)
        self.member_column_ = task.own_code
        self.rounds_ = [Batch(rows, self.classes_[task.sorted_code[labels]]) for rows, labels in task.rounds]
        return self

    def _validate(self, X: ArrayLike | pd.DataFrame, *, reset: bool) -> Array | pd.DataFrame:
        if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):  # Polars
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame) and isinstance(self._base(), Pipeline):
            # A pipeline may pick columns by name or encode text, so it gets the frame as it is.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=finite)

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's probability of each class, with the columns in the order of `classes_`."""
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        scores = self._combine(member.proba(X) for member in self.members_)
        proba = scores / scores.sum(axis=1, keepdims=True)
        # A tie goes to the rarer class, not to the one whose name sorts first.
        tied = proba > proba.max(axis=1, keepdims=True) - _TIE
        rows = np.flatnonzero(tied.sum(axis=1) > 1)
        rarest = tied[rows].argmax(axis=1)  # the members' columns run from the rarest class up
        proba[rows, rarest] += 2 * _TIE
        return proba[:, self.member_column_]

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's likeliest class. A tie goes to the class with fewer labels."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on the labelled rows."""
        return labelled_accuracy(y, self.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags, base = super().__sklearn_tags__(), self._base()
        tags.input_tags.allow_nan = isinstance(base, Pipeline) or get_tags(base).input_tags.allow_nan
        return tags
