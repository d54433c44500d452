"""Folds, and the labels that each keeps. They depend on the data, the ratio and the seed alone."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.model_selection import BaseCrossValidator, StratifiedGroupKFold, StratifiedKFold

from fewlabel.arrays import Array, Seed
from fewlabel.data.hiding import chances_of_a_label, hide_labels
from fewlabel.data.spec import Labels, Protocol
from fewlabel.errors import UserError
from fewlabel.labels import UNLABELLED, encode_labels

if TYPE_CHECKING:
    from fewlabel.data.table import Table


class LabelledKFold(BaseCrossValidator):
    """Stratified folds that test on labelled rows only. Unlabelled rows are in every training part.

    With `groups`, no group is on both sides of a split, not even through its unlabelled rows.

    Parameters
    ----------
    n_splits : int, default=10
        The number of folds.
    random_state : int, RandomState or None, default=0
        Shuffles the labelled rows.

    Examples
    --------
    >>> from fewlabel import LabelledKFold
    >>> y = ["pass", "pass", "fail", "fail", None]
    >>> [(len(train), len(test), 4 in train) for train, test in LabelledKFold(2).split(y, y)]
    [(3, 2, True), (3, 2, True)]
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 10, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        codes = encode_labels(y)[1]
        known = np.flatnonzero(codes != UNLABELLED)
        owner = np.arange(len(codes)) if groups is None else np.asarray(groups)
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        splitter = kind(self.n_splits, shuffle=True, random_state=self.random_state)
        with warnings.catch_warnings(action="ignore"):  # a class rarer than the folds is fine here
            tests = [known[test] for _, test in splitter.split(known, codes[known], owner[known])]
        for test in tests:
            yield np.flatnonzero(~np.isin(owner, owner[test])), test


class Fold(NamedTuple):
    train: Array
    y: Array  # of the training rows, UNLABELLED where unknown or hidden
    test: Array  # empty for the final model
    seed: int


def make_folds(table: Table, protocol: Protocol, ratio: float, seed: int, labels: Labels | None = None) -> list[Fold]:
    """The scored folds, and last the final model's, which trains on all rows at the same ratio."""
    rows, nothing = np.arange(len(table.y)), np.empty(0, int)
    if protocol.holdout:
        rows, held = _splits(table, rows, max(2, round(1 / protocol.holdout)), seed)[0]
    splits = [(rows, held)] if protocol.score_holdout else _splits(table, rows, protocol.folds, seed)
    labels, folds = labels or Labels(), []
    chances = chances_of_a_label(table, labels)
    for number, (train, test) in enumerate([*splits, (rows, nothing)]):
        random = np.random.default_rng([seed, number])
        y = table.y[train]
        if table.cohort is not None and len(test):
            y = np.where(table.cohort[train] >= table.cohort[test[0]], UNLABELLED, y)
        first = student = np.arange(len(train))
        if table.week is not None and table.person is not None:  # an outcome is known in all weeks, or in none
            _, first, student = np.unique(table.person[train], return_index=True, return_inverse=True)
        if ratio < 1 or labels.count or labels.per_class:
            own_chances = None if chances is None else chances[train][first]
            kept = hide_labels(y[first], ratio, random, protocol.stratify_labels, labels, own_chances)
            y = np.where(kept[student] == UNLABELLED, UNLABELLED, y)
        if len(np.unique(y[y != UNLABELLED])) < 2:
            raise UserError("A training part has labels of one class only. Give more known outcomes of the other.")
        model_seed = int(np.random.default_rng([seed, number, 1]).integers(2**31 - 1))
        folds.append(Fold(train, y, test, model_seed))
    return folds


def _splits(table: Table, rows: Array, n_folds: int, seed: int) -> list[tuple[Array, Array]]:
    y, person = table.y[rows], None if table.person is None else table.person[rows]
    if table.cohort is not None:
        return [_later_cohort(rows, y, table.cohort[rows], person)]
    owner = rows if person is None else person
    counts = np.array([len(np.unique(owner[y == c])) for c in range(len(table.schema.classes))])
    if counts[table.schema.positive] < 2 or (counts >= 2).sum() < 2:
        found = ", ".join(f"{name}: {count}" for name, count in zip(table.schema.classes, counts))
        raise UserError(f"Too few known outcomes to test a model ({found}). Two classes need two students each.")
    splitter = LabelledKFold(min(n_folds, counts[counts >= 2].min()), random_state=seed)
    return [(rows[train], rows[test]) for train, test in splitter.split(rows, y, person) if len(test)]


def _later_cohort(rows: Array, y: Array, cohort: Array, person: Array | None) -> tuple[Array, Array]:
    """Test on the last cohort that has outcomes. Its rows join the training part without their labels."""
    known = y != UNLABELLED
    last = cohort[known].max()
    if cohort[known].min() == last:
        raise UserError(
            "dataset.cohort needs known outcomes in at least two cohorts, to train on one and test on the next."
        )
    test = known & (cohort == last)
    returning = np.zeros(len(rows), bool) if person is None else np.isin(person, person[test]) & (cohort < last)
    return rows[(cohort <= last) & ~returning], rows[test]
