"""Reasons from a table's columns, set against the class."""

import re

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fewlabel.arrays import Array
from fewlabel.data.privacy import FEWEST_STUDENTS
from fewlabel.lists.reasons import chosen_reasons, is_background, percent
from fewlabel.lists.risk_list import REASONS
from fewlabel.model.effects import column_effects
from fewlabel.reading.cells import as_text, is_category, tidy
from fewlabel.recipe.classifier import FewLabelClassifier

NO_DATA = "No data at all: check on this student"
_SMALLEST_CLASS = 10  # fewer students are set against the training rows
_SAMPLE = 5000  # students who are enough to describe the class
_CELLS_AT_ONCE = 2_000_000
_FEWEST_TO_RELATE = 30  # students, for a correlation to be trusted
_RELATED, _RELATED_IN_A_SERIES = 0.75, 0.4  # rank correlations; a series is "Quiz 1", "Quiz 2" and so on


def table_reasons(classifier: FewLabelClassifier, features: pd.DataFrame, cells: pd.DataFrame, listed: Array) -> Array:
    """For the rows at the positions `listed`. `cells` has the features as the file writes them."""
    has_data = features.notna().any(axis=1).to_numpy()
    classmates = np.flatnonzero(has_data)[:: max(1, has_data.sum() // _SAMPLE)]
    the_class = _Class(classifier, features.iloc[classmates], cells.iloc[classmates])
    reasons, step = np.full((len(listed), len(REASONS)), None), max(1, _CELLS_AT_ONCE // len(classifier.typical_))
    with threadpool_limits(1):
        for start in range(0, len(listed), step):
            rows = listed[start : start + step]
            reasons[start : start + step] = the_class.reasons(features.iloc[rows], cells.iloc[rows])
    reasons[~has_data[listed]] = [NO_DATA, *[None] * (len(REASONS) - 1)]
    return reasons


class _Class:
    def __init__(self, classifier: FewLabelClassifier, features: pd.DataFrame, cells: pd.DataFrame) -> None:
        self.classifier, self.features, self.cells = classifier, features, cells
        self.is_small = len(features) < _SMALLEST_CLASS
        self.topics = _related(features)
        background = is_background(features)
        self.background = np.array([background[columns].all() for columns in self.topics])
        self.reference = classifier.typical_ if self.is_small else self._typical_student()

    def _typical_student(self) -> Array:
        """Encoded, with the median of each measurement and the share of each category."""
        encoder = self.classifier.encoder_
        typical = encoder.transform(self.features).mean(axis=0)
        for column, (_, values) in enumerate(self.features.items()):
            if _is_measurement(values):
                median = values.quantile(0.5, interpolation="lower")
                typical[np.searchsorted(encoder.source_, column)] = (median - encoder.fill_[column]) / encoder.scale_[
                    column
                ]
        return typical

    def reasons(self, features: pd.DataFrame, cells: pd.DataFrame) -> Array:
        effects = column_effects(self.classifier, self.classifier.encoder_.transform(features), self.reference)

        def describe(topic: int, students: Array) -> Array:
            """By the topic's strongest column."""
            columns, texts = self.topics[topic], np.full(len(students), None)
            strongest = columns[effects[np.ix_(students, columns)].argmax(axis=1)]
            for column in np.unique(strongest):
                own = students[strongest == column]
                texts[strongest == column] = self._words(column, features.iloc[own, column], cells.iloc[own, column])
            return texts

        by_topic = np.column_stack([effects[:, columns].sum(axis=1) for columns in self.topics])
        return chosen_reasons(by_topic, self.background, describe)

    def _words(self, column: int, values: pd.Series, cells: pd.Series) -> Array:
        others, name = self.features.iloc[:, column], values.name
        said = f"{name} is " + _shown(cells).mask(values.isna(), "blank")
        if self.is_small or 0 < others.count() < FEWEST_STUDENTS:  # a median would give a classmate's value away
            usual = self.classifier.encoder_.fill_[column]
            usual = f"the commonest was {usual}" if is_category(values) else f"the mean was {usual:,.4g}"
            return (said + f" (at training {usual})").to_numpy()
        if _is_measurement(others):
            median = others.quantile(0.5, interpolation="lower")
            shown = _shown(self.cells.iloc[[(others == median).argmax()], column]).iloc[0]
            sides = [f", below the class median of {shown}", f", above the class median of {shown}"]
            compared = pd.Series(
                np.select([values < median, values > median], sides, ", the class median"), values.index
            )
        else:
            shares = values.map(others.value_counts(normalize=True)).fillna(0)
            compared = shares.map(lambda share: f" ({percent(share)} of the class)")
        return (said + compared.mask(values.isna(), f" ({percent(others.notna().mean())} have a value)")).to_numpy()


def _is_measurement(values: pd.Series) -> bool:
    return not is_category(values) and values.nunique() > 2


def _shown(cells: pd.Series) -> pd.Series:
    """As in the file, but without a computed number's long tail of digits."""

    def short(cell: str) -> str:
        return f"{float(cell):.5g}" if re.fullmatch(r"-?\d{1,4}\.\d{5,}|-?\d(\.\d+)?[eE][-+]\d\d", cell) else tidy(cell)

    codes, distinct = pd.factorize(as_text(cells))
    return pd.Series(np.array([*map(short, distinct), "blank"], object)[codes], cells.index)


def _related(features: pd.DataFrame) -> list[Array]:
    """The columns in groups that say much the same, each around its first column."""
    numbers = features.select_dtypes("number")
    correlation = np.eye(features.shape[1])
    if len(features) >= _FEWEST_TO_RELATE:
        ranks = numbers.rank()
        ranks = (ranks - ranks.mean()).fillna(0).to_numpy()
        ranks = ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)
        places = features.columns.get_indexer(numbers.columns)
        correlation[np.ix_(places, places)] = np.abs(ranks.T @ ranks)
    series = pd.factorize(features.columns.str.replace(r"\d+", "", regex=True))[0]
    is_related = correlation >= np.where(series[:, None] == series, _RELATED_IN_A_SERIES, _RELATED)
    np.fill_diagonal(is_related, True)
    groups, is_free = [], np.ones(len(series), bool)
    for column in np.argsort(features.columns):  # by name, so the order of columns changes nothing
        if is_free[column]:
            groups.append(np.flatnonzero(is_related[column] & is_free))
            is_free[groups[-1]] = False
    return groups
