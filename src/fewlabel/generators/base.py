"""What every generator shares: which rows it learns from, how many it draws, and which it keeps."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_consistent_length, check_random_state

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.data.encoding import Encoder
from fewlabel.errors import UserError
from fewlabel.labels import UNLABELLED, encode_labels
from fewlabel.reading.cells import is_category
from fewlabel.trees import RandomForest

OUTCOME = "(outcome)"  # the column in which a generator gets and returns the outcome, as text
_SEED_LIMIT = 2**31 - 2  # sampling uses the next seed, which must fit in 32 signed bits too


class Generator(BaseEstimator):
    """The base class of the generators of synthetic rows. Subclass it to write your own.

    A subclass writes ``_fit(rows, seed)`` and ``_sample(n_rows, seed)``. The rows that it gets hold floats and
    text, and have no blanks.

    Parameters
    ----------
    ratio : float, default=0.5
        The rows that `draw` makes, as a share of the training rows.
    fit_on : {"labelled", "all"}, default="labelled"
        Learn from the labelled rows with their outcome, or from all rows without it.
    keep_classes : bool, default=False
        If the sample loses a class, `draw` adds rows from a second generator fitted on that class alone.
    min_confidence : float, default=0.0
        `draw` keeps only the rows that a forest fitted on the labels classifies with at least this probability.
    random_state : int, RandomState or None, default=None
        The same integer gives the same rows.

    Attributes
    ----------
    seed_ : int
        The seed that the fit used.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel.generators.base import Generator
    >>> class Commonest(Generator):
    ...     def _fit(self, rows, seed):
    ...         self.row_ = rows.mode().head(1)
    ...
    ...     def _sample(self, n_rows, seed):
    ...         return pd.concat([self.row_] * n_rows)
    >>> X = pd.DataFrame({"grade": [40, 70, 70, 55]})
    >>> Commonest().draw(X, ["fail", "pass", "pass", None])
       grade (outcome)
    0   70.0      pass
    1   70.0      pass
    """

    def __init__(
        self,
        *,
        ratio: float = 0.5,
        fit_on: str = "labelled",
        keep_classes: bool = False,
        min_confidence: float = 0.0,
        random_state: Seed = None,
    ) -> None:
        self.ratio = ratio
        self.fit_on = fit_on
        self.keep_classes = keep_classes
        self.min_confidence = min_confidence
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise a `ValueError` for a setting that is out of range. `fit` calls this first."""
        params.between("generator.ratio", self.ratio, 0, 100)
        params.between("generator.min_confidence", self.min_confidence, 0, 1)
        params.one_of("generator.fit_on", self.fit_on, "labelled", "all")
        params.one_of("generator.keep_classes", self.keep_classes, True, False)
        if self.keep_classes and self.fit_on == "all":
            raise UserError("generator.keep_classes needs the outcome, so it needs generator.fit_on=labelled.")

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        """Learn from `rows`, which hold floats and text and have no blanks."""
        raise NotImplementedError

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        """Make `n_rows` rows with the columns that `_fit` got."""
        raise NotImplementedError

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Learn what the rows look like.

        Parameters
        ----------
        X : pandas or Polars DataFrame
            The training rows. Text columns are categories, and blanks are filled in.
        y : array-like of shape (n_rows,)
            The outcomes. -1, None or NaN marks an unlabelled row.

        Returns
        -------
        self
        """
        self.check_parameters()
        rows = complete(_as_pandas(X))
        classes, codes = encode_labels(y)
        check_consistent_length(rows, codes)
        if self.fit_on == "labelled":
            known = codes != UNLABELLED
            outcomes = classes[codes[known]].astype(str)
            rows = rows[known].assign(**{OUTCOME: outcomes})
        self.seed_ = check_random_state(self.random_state).randint(_SEED_LIMIT)
        self._fit(rows.reset_index(drop=True), self.seed_)
        return self

    def sample(self, n_rows: int, seed: int | None = None) -> pd.DataFrame:
        """Make new rows from the fitted generator.

        Parameters
        ----------
        n_rows : int
            How many to make.
        seed : int, optional
            Without one, every call gives the same rows.

        Returns
        -------
        pandas.DataFrame
            The columns of `X`, and "(outcome)" if the generator was fitted on the labelled rows.
        """
        return self._sample(n_rows, self.seed_ + 1 if seed is None else seed)

    def draw(self, X: pd.DataFrame, y: ArrayLike) -> pd.DataFrame:
        """Fit, sample `ratio` times as many rows as `X` has, and apply `keep_classes` and `min_confidence`.

        Parameters
        ----------
        X : pandas or Polars DataFrame
            The training rows.
        y : array-like of shape (n_rows,)
            The outcomes. -1, None or NaN marks an unlabelled row.

        Returns
        -------
        pandas.DataFrame
            The synthetic rows, with the same columns as from `sample`.
        """
        X = _as_pandas(X)
        self.fit(X, y)
        n_rows = round(self.ratio * len(X))
        rows = self.sample(max(1, n_rows))[:n_rows]  # `_sample` is never asked for no rows
        classes, codes = encode_labels(y)
        if self.keep_classes:
            rows = self._with_lost_classes(rows, X, classes, codes)
        if self.min_confidence and len(rows):
            rows = rows[self._confidence(X, codes, rows[X.columns]) >= self.min_confidence]
        return rows.reset_index(drop=True)

    def _with_lost_classes(self, rows: pd.DataFrame, X: pd.DataFrame, classes: Array, codes: Array) -> pd.DataFrame:
        """Add rows for each class that `rows` lacks, in proportion to its share of the labels."""
        n_labelled = (codes != UNLABELLED).sum()
        is_lost = ~np.isin(classes.astype(str), rows[OUTCOME])
        for code in np.flatnonzero(is_lost):
            of_class = np.flatnonzero(codes == code)
            count = max(1, round(len(rows) * len(of_class) / n_labelled))
            if len(of_class) == 1:  # SDV refuses a single row
                of_class = of_class.repeat(2)
            specialist = clone(self).fit(complete(X).iloc[of_class], classes[codes[of_class]])
            rows = pd.concat([rows, specialist.sample(count)], ignore_index=True)
        return rows

    def _confidence(self, X: pd.DataFrame, codes: Array, rows: pd.DataFrame) -> Array:
        """For each of `rows`, the largest class probability of a forest fitted on the labels."""
        encoder = Encoder().fit(X)
        known = codes != UNLABELLED
        forest = RandomForest(random_state=self.seed_).fit(encoder.transform(X[known]), codes[known])
        return forest.predict_proba(encoder.transform(rows)).max(axis=1)


def _as_pandas(X: pd.DataFrame) -> pd.DataFrame:
    """A pandas frame as it is, and a Polars frame converted. A generator needs the columns' names and types."""
    if issparse(X):
        raise TypeError("A generator does not take sparse data. Pass a DataFrame, such as pd.DataFrame(X.toarray()).")
    if not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if not isinstance(X, pd.DataFrame):
        raise TypeError(f"X must be a pandas or Polars DataFrame, got {type(X).__name__}.")
    return X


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
