"""The control for generators."""

import pandas as pd

from fewlabel.generators.base import Generator


class Resample(Generator):
    """The control for generators: real rows, drawn again with replacement.

    It holds its training rows, so it is never stored.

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
    rows_ : DataFrame
        The rows that it draws from.
    seed_ : int
        The seed that the fit used.

    Examples
    --------
    >>> import pandas as pd
    >>> from fewlabel import Resample
    >>> X = pd.DataFrame({"grade": range(50, 90), "support": ["tutor", "none"] * 20})
    >>> y = ["fail"] * 10 + [None] * 20 + ["pass"] * 10
    >>> rows = Resample(random_state=0).draw(X, y)
    >>> len(rows), set(rows["grade"]) <= set(X["grade"])
    (20, True)
    """

    def _fit(self, rows: pd.DataFrame, seed: int) -> None:
        self.rows_ = rows

    def _sample(self, n_rows: int, seed: int) -> pd.DataFrame:
        return self.rows_.sample(n_rows, replace=True, random_state=seed).reset_index(drop=True)
