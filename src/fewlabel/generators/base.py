"""What every generator shares: which rows it learns from, how many it draws, and which it keeps."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.data.encoding import Encoder, is_category
from fewlabel.errors import UserError
from fewlabel.labels import UNLABELLED, encode_labels
from fewlabel.trees import RandomForest

OUTCOME = "(outcome)"


class Generator(BaseEstimator):
    """A subclass writes `_fit` and `_sample`, on rows that have no blanks.

    ratio: synthetic rows to draw, as a share of the training rows.
    fit_on: "labelled" rows with their outcome, as in the paper, or "all" rows without it.
    keep_classes: if the sample loses a class, add rows from a second generator fitted on that class alone.
    min_confidence: keep only rows that a forest fitted on the labels classifies with this probability.
    """

    def __init__(
        self,
        *,
        ratio: float = 0.5,
        fit_on: str = "labelled",
        keep_classes: bool = False,
        min_confidence: float = 0.0,
        random_state: Any = None,
    ) -> None:
        self.ratio = ratio
        self.fit_on = fit_on
        self.keep_classes = keep_classes
        self.min_confidence = min_confidence
        self.random_state = random_state

    def check_parameters(self) -> None:
        params.between("generator.ratio", self.ratio, 0, 100)
        params.between("generator.min_confidence", self.min_confidence, 0, 1)
        params.one_of("generator.fit_on", self.fit_on, "labelled", "all")
        params.one_of("generator.keep_classes", self.keep_classes, True, False)
        if self.keep_classes and self.fit_on == "all":
            raise UserError("generator.keep_classes needs the outcome, so it needs generator.fit_on=labelled.")

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        raise NotImplementedError

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        raise NotImplementedError

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.check_parameters()
        classes, codes = encode_labels(y)
        rows = complete(X)
        if self.fit_on == "labelled":
            rows = rows[codes != UNLABELLED].assign(**{OUTCOME: classes[codes[codes != UNLABELLED]].astype(str)})
        self.seed_ = check_random_state(self.random_state).randint(2**31 - 2)
        self._fit(rows.reset_index(drop=True), self.seed_)
        return self

    def sample(self, n_rows: int, seed: int | None = None) -> pd.DataFrame:
        """New rows, with an outcome column if the generator was fitted with one."""
        return self._sample(n_rows, self.seed_ + 1 if seed is None else seed)

    def draw(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        """Fit, and return the synthetic rows for the training part `X`, `y`."""
        rows = self.fit(X, y).sample(max(1, round(self.ratio * len(X))))[: round(self.ratio * len(X))]
        classes, codes = encode_labels(y)
        if self.keep_classes:
            for code in np.flatnonzero(~np.isin(classes.astype(str), rows[OUTCOME])):
                own = np.flatnonzero(codes == code)
                twice = np.resize(own, max(2, len(own)))  # SDV refuses a single row
                count = max(1, round(len(rows) * len(own) / (codes != UNLABELLED).sum()))
                extra = clone(self).fit(complete(X).iloc[twice], classes[codes[twice]]).sample(count)
                rows = pd.concat([rows, extra], ignore_index=True)
        if self.min_confidence and len(rows):
            rows = rows[self._confidence(X, codes, rows[X.columns]) >= self.min_confidence]
        return rows.reset_index(drop=True)

    def _confidence(self, X: pd.DataFrame, codes: Array, rows: pd.DataFrame) -> Array:
        encoder, known = Encoder().fit(X), codes != UNLABELLED
        judge = RandomForest(random_state=self.seed_).fit(encoder.transform(X[known]), codes[known])
        return judge.predict_proba(encoder.transform(rows)).max(axis=1)


def complete(X: pd.DataFrame) -> pd.DataFrame:
    """Text and floats without blanks, which SDV blows up. A number gets a median that keeps its rounding."""
    columns = {}
    for name, cells in X.items():
        known = cells.dropna()
        if is_category(cells):
            fill = known.astype(str).mode().iloc[0] if len(known) else ""
            columns[name] = cells.astype(object).where(cells.notna(), fill).astype(str)
        else:
            fill = known.astype(float).quantile(interpolation="lower") if len(known) else 0.0
            columns[name] = cells.astype(float).fillna(fill)
    return pd.DataFrame(columns)
