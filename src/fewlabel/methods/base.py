"""What every method shares: validation, label encoding, seeding, the record of rounds, and prediction."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.labels import UNLABELLED, encode_labels
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task
from fewlabel.methods.voting import democratic_rule, majority_rule, product_rule, sum_rule
from fewlabel.trees import DecisionTree

_COUNTS = ("k_best", "k_neighbors", "n_neighbors", "subspace_size", "max_unlabelled")
_SHARES = ("threshold", "rejection_threshold", "alpha")


class ScoresLabelledRows(ClassifierMixin):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows."""
        classes, codes = encode_labels(y)
        known = codes != UNLABELLED
        weight = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(accuracy_score(classes[codes[known]], self.predict(X)[known], sample_weight=weight))


class SelfLabelled(ScoresLabelledRows, BaseEstimator):
    """A method writes `_learn`, and names its `voting` rule unless it averages its members.

    Fitted attributes: `classes_`, `members_`, and `rounds_`, which has for each round the rows that were
    pseudo-labelled and their labels.
    """

    estimator: Any
    random_state: Any
    weights_: Array  # of the members, under democratic voting
    voting: str = "sum"  # or product, majority or democratic: see voting.py
    takes_synthetic_rows: ClassVar[bool] = True
    fewest_members: ClassVar[int] = 1  # 2 where a member is taught by the others

    def _learn(self, task: Task) -> list[Member]:
        raise NotImplementedError

    def _combine(self, probas: Iterable[Array]) -> Array:
        """Scores, from each member's probabilities. They are scaled to sum to 1 afterwards."""
        if self.voting == "democratic":
            return democratic_rule(probas, self.weights_, len(self.classes_))
        return {"sum": sum_rule, "product": product_rule, "majority": majority_rule}[self.voting](probas)

    def _base(self) -> Any:
        return DecisionTree() if getattr(self, "estimator", None) is None else self.estimator

    def check_parameters(self) -> None:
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

    def fit(self, X: Any, y: Any, synthetic: Any = None) -> Self:
        """-1, None or NaN in `y` marks an unlabelled row. `synthetic` marks those that are not real."""
        self.check_parameters()
        self.classes_, codes = encode_labels(y)
        X = self._validate(X, reset=True)
        synthetic = np.zeros(len(codes), bool) if synthetic is None else np.asarray(synthetic, bool)
        check_consistent_length(X, codes, synthetic)
        if len(self.classes_) < 2:
            raise ValueError(f"The labelled rows hold one class ({self.classes_[0]}); at least two are needed.")
        task = Task(X, codes, self.classes_, synthetic, check_random_state(self.random_state).randint(2**31 - 1))
        self.members_ = self._learn(task)
        self.member_column_ = task.own_code
        self.rounds_ = [Batch(rows, self.classes_[task.sorted_code[labels]]) for rows, labels in task.rounds]
        return self

    def _validate(self, X: Any, *, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame) and isinstance(self._base(), Pipeline):
            # A pipeline may pick columns by name or encode text, so it gets the frame as it is.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=finite)

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        scores = self._combine(member.proba(X) for member in self.members_)
        proba = scores / scores.sum(axis=1, keepdims=True)
        # A tie goes to the rarer class, not to the one whose name sorts first.
        tied = proba > proba.max(axis=1, keepdims=True) - 1e-12
        rows = np.flatnonzero(tied.sum(axis=1) > 1)
        proba[rows, tied[rows].argmax(axis=1)] += 2e-12
        return proba[:, self.member_column_]

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags, base = super().__sklearn_tags__(), self._base()
        tags.input_tags.allow_nan = isinstance(base, Pipeline) or get_tags(base).input_tags.allow_nan
        return tags
