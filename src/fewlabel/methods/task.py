"""The seam between a method and its base learner: the rows of one fit, and all that is done with them."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fewlabel.arrays import Array
from fewlabel.labels import UNLABELLED
from fewlabel.methods.member import Member, take
from fewlabel.trees.binning import distinct_rows


class Batch(NamedTuple):
    """Rows, and the labels that they are trained with."""

    rows: Array
    labels: Array

    def where(self, keep: Array) -> "Batch":
        return Batch(self.rows[keep], self.labels[keep])

    def plus(self, *others: "Batch") -> "Batch":
        return Batch._make(np.concatenate(parts) for parts in zip(self, *others))


NO_ROWS = Batch(np.empty(0, np.intp), np.empty(0, np.intp))


class Task:
    """Classes are numbered here from the rarest up, then as they appear. So a tie goes to the rarer class,
    whatever the names."""

    def __init__(self, X: Any, codes: Array, classes: Array, synthetic: Array, seed: int) -> None:
        self.X, self.codes, self.classes, self.synthetic = X, codes, classes, synthetic
        self.n_features, self.n_classes = X.shape[1], len(classes)
        self.random = np.random.default_rng(seed)
        known = np.flatnonzero(codes != UNLABELLED)
        seen_first = pd.unique(codes[known])
        self.sorted_code = seen_first[np.argsort(np.bincount(codes[known])[seen_first], kind="stable")]
        self.own_code = np.argsort(self.sorted_code)
        self.labelled = Batch(known, self.own_code[codes[known]])
        # Shuffled, so that the order of a file does not decide among equally confident rows.
        self.unlabelled = self.random.permutation(np.flatnonzero(codes == UNLABELLED))
        self.shares = np.bincount(self.labelled.labels) / len(known)
        self.rounds: list[Batch] = []
        self._neighbours: dict[int, list[tuple[str, int]]] = {}  # a learner's k, to be capped at its rows
        self._prepared: Any = ...
        self._trees_asked = 0
        self._merged: dict[bytes, tuple[Array | None, Array | None]] = {}

    def seed(self) -> int:
        return int(self.random.integers(2**31 - 1))

    def learners(self, estimator: Any, count: int, *, reseed: bool = True) -> list[Any]:
        """Unfitted copies, each with a seed of its own. Without `reseed`, a seed that the user set stays."""
        if hasattr(estimator, "fit_checked"):
            estimator.check_parameters()
        template, settings = clone(estimator), estimator.get_params()
        for name, value in settings.items():
            if name.endswith("class_weight") and isinstance(value, dict):
                template.set_params(**{name: {i: value.get(c, 1.0) for i, c in enumerate(self.classes)}})
        seeded = [n for n, value in settings.items() if n.endswith("random_state") and (reseed or value is None)]
        made = [_copy(template).set_params(**{name: self.seed() for name in seeded}) for _ in range(count)]
        neighbours = [(name, k) for name, k in settings.items() if name.endswith("n_neighbors") and k]
        self._neighbours |= dict.fromkeys(map(id, made), neighbours)
        return made

    def fit(self, learner: Any, batch: Batch, columns: Array | None = None, weight: Array | None = None) -> Member:
        codes = self.sorted_code[batch.labels]
        seen = np.bincount(codes, minlength=self.n_classes) > 0
        present = np.flatnonzero(seen)
        member = Member(None, self.own_code[present], self.n_classes, columns)
        if len(present) == 1:
            return member
        X, y = take(self.X, batch.rows, columns), (np.cumsum(seen) - 1)[codes]  # XGBoost wants 0..k-1
        member.estimator = estimator = _copy(learner)
        if hasattr(estimator, "fit_checked"):
            estimator.fit_checked(X, y, present, weight)
            return member
        estimator.set_params(**{name: len(y) for name, k in self._neighbours.get(id(learner), []) if k > len(y)})
        weighted = weight is not None and has_fit_parameter(estimator, "sample_weight")
        estimator.fit(X, y, **({"sample_weight": weight} if weighted else {}))
        if not hasattr(estimator, "predict_proba"):  # a stack knows only once it is fitted
            raise ValueError(f"The base learner must have predict_proba; {type(estimator).__name__} has none.")
        return member

    def proba(self, member: Member, rows: Array) -> Array:
        if len(rows) == 0:
            return np.empty((0, self.n_classes))
        if member.estimator is None or 5 * len(rows) <= len(self.X):
            return member.proba(take(self.X, rows))
        first, merged = self._distinct(member.columns)
        if (prepared := self._prepare(member.estimator)) is not None:
            prepared = prepared if first is None else prepared.take(first)
            proba = member.widen(member.estimator.proba_checked(prepared, member.columns))
        elif first is None and len(rows) < 0.9 * len(self.X):
            return member.proba(take(self.X, rows))
        else:
            proba = member.proba(take(self.X, first))
        return proba.T.take(rows if merged is None else merged[rows], axis=1).T

    def _prepare(self, estimator: Any) -> Any:
        """All rows in the form that our trees predict fastest, once enough trees have asked to repay making it."""
        if not hasattr(estimator, "prepare"):
            return None
        self._trees_asked += estimator.n_trees
        if 4 * self._trees_asked < self.n_features:
            return None
        if self._prepared is ...:
            self._prepared = estimator.prepare(self.X)
        return self._prepared

    def _distinct(self, columns: Array | None) -> tuple[Array | None, Array | None]:
        """The rows that differ in these columns, and each row's place among them, if that saves much."""
        if isinstance(self.X, pd.DataFrame) or len(self.X) > 50_000:
            return None, None
        name = b"" if columns is None else columns.tobytes()
        if name not in self._merged:
            first, merged = distinct_rows(
                np.require(take(self.X, None, columns), requirements=["C", "W"]).view(np.uint64)
            )
            self._merged[name] = (first, merged) if len(first) < 0.8 * len(merged) else (None, None)
        return self._merged[name]

    def mean_proba(self, members: list[Member], rows: Array) -> Array:
        return sum((self.proba(member, rows) for member in members), np.zeros(1)) / len(members)

    def predict(self, member: Member, rows: Array) -> Array:
        return self.proba(member, rows).argmax(axis=1)

    def bootstrap(self) -> Batch:
        """Labelled rows drawn with replacement. The first draws take one row of each class, so none is lost."""
        labels = self.labelled.labels
        drawn = self.random.integers(len(labels), size=len(labels))
        drawn[: self.n_classes] = [self.random.choice(np.flatnonzero(labels == c)) for c in range(self.n_classes)]
        return self.labelled.where(drawn)

    def points(self, rows: Array | None = None) -> Array:
        """The rows as complete numbers, for the steps that measure distances."""
        X = pd.get_dummies(self.X).to_numpy(float) if isinstance(self.X, pd.DataFrame) else self.X
        chosen = take(X, rows)
        if np.isnan(chosen).any():
            chosen = np.where(np.isnan(chosen), pd.DataFrame(X).mean().fillna(0).to_numpy(), chosen)
        return chosen

    def record(self, batches: Iterable[Batch]) -> bool:
        """Note the pseudo-labels of one round, and say whether there were any."""
        added = NO_ROWS.plus(*batches)
        if len(added.rows):
            self.rounds.append(added)
        return len(added.rows) > 0


def _copy(learner: Any) -> Any:
    # It is a clone already, and cloning again takes as long as fitting a tree. Our trees hold nothing nested.
    return copy.copy(learner) if hasattr(learner, "fit_checked") else copy.deepcopy(learner)
