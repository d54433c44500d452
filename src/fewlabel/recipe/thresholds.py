"""Fairness on request: one threshold for each group, fitted on rows whose labels were not seen."""

from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.data.schema import SMALLEST_GROUP
from fewlabel.errors import UserError

type Groups = ArrayLike | pd.Series | pd.DataFrame

# The rows at which a group moves half of the way. Error rates need more, since they rest on estimated labels.
_HALF_TRUST = {"demographic_parity": 20, "equalized_odds": 45}
_TRUST_POWER = 4  # how sharply trust rises around that size: a group of twice the size moves 94% of the way


class GroupThresholds(BaseEstimator):
    """One decision threshold for each group, which narrows a fairness gap. Give it to `FewLabelClassifier`.

    Suppose that 40% of one group are selected, and 20% of everyone. Under demographic parity the group's
    threshold rises until about 23% are: 85% of the way, since the last part of a gap costs the most accuracy.
    A group that is too small to tell its gap from noise moves less, and an unseen group does not move.

    Parameters
    ----------
    constraint : {"demographic_parity", "equalized_odds"}, default="demographic_parity"
        Whether to equalise the share that is selected, or the true and false positive rates.
    tolerance : float, default=0.15
        The share of each group's distance from everyone's rate that may remain.

    Attributes
    ----------
    thresholds_ : dict
        By group, the margin that a row must exceed to be selected. The shared threshold is 0.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel import GroupThresholds
    >>> margin = np.concatenate([np.linspace(-1, 3, 100), np.linspace(-3, 1, 100)])
    >>> groups = ["often selected"] * 100 + ["seldom selected"] * 100
    >>> fitted = GroupThresholds().fit(margin, np.full(200, 0.5), sensitive=groups)
    >>> fitted.thresholds(["often selected", "seldom selected", "unseen"]).round(1)
    array([ 0.8, -0.8,  0. ])
    """

    def __init__(self, constraint: str = "demographic_parity", *, tolerance: float = 0.15) -> None:
        self.constraint = constraint
        self.tolerance = tolerance

    @property
    def needs_scores(self) -> bool:
        return self.constraint == "equalized_odds"

    def check_parameters(self) -> None:
        params.one_of("fairness.constraint", self.constraint, "demographic_parity", "equalized_odds")
        params.between("fairness.tolerance", self.tolerance, 0, 1)

    def fit(self, margin: Array, chance: Array, *, sensitive: Groups) -> Self:
        """`margin` is over the shared threshold. `chance` is calibrated, and stands in for the unknown label."""
        self.check_parameters()
        # One line for each rate: how much each row counts towards it.
        weights = np.array([chance, 1 - chance] if self.needs_scores else [np.ones(len(margin))]) + 1e-9
        totals = weights.sum(axis=1)
        shared_rates = weights[:, margin > 0].sum(axis=1) / totals
        self.columns_ = _column_names(sensitive)
        codes, names = pd.factorize(group_names(sensitive), sort=True)
        self.thresholds_ = {}
        for code, name in enumerate(names):
            own = codes == code
            if own.sum() >= SMALLEST_GROUP:
                self.thresholds_[str(name)] = self._threshold(margin[own], weights[:, own], shared_rates, totals)
        return self

    def _threshold(self, margin: Array, weights: Array, shared_rates: Array, totals: Array) -> float:
        # Every threshold that makes a difference, from the highest down, and the rates that it gives.
        values, place = np.unique(-margin, return_inverse=True)
        cuts = -np.concatenate([values[:1] - 1e-6, (values[1:] + values[:-1]) / 2, values[-1:] + 1e-6])
        selected = np.array([np.append(0, np.bincount(place, weight).cumsum()) for weight in weights])
        rates = selected / selected[:, -1:]
        current = int((values < 0).sum())  # the cut that selects what the shared threshold does
        # A gap is known only as well as the smaller of its two sides: this group, and everyone else.
        support = np.minimum(selected[:, -1], totals - selected[:, -1]).min()
        trust = support**_TRUST_POWER / (support**_TRUST_POWER + _HALF_TRUST[self.constraint] ** _TRUST_POWER)
        wanted = rates[:, current] + (shared_rates - rates[:, current]) * trust * (1 - self.tolerance)
        misses = np.abs(rates - wanted[:, None]).max(axis=0)
        if misses[current] <= misses.min() + 1e-12:
            return 0.0
        return float(cuts[misses.argmin()])

    def thresholds(self, sensitive: Groups) -> Array:
        """Each row's threshold."""
        given = _column_names(sensitive)
        if len(given) != len(self.columns_):
            raise UserError(f"The groups were fitted on {len(self.columns_)} sensitive columns, got {len(given)}.")
        if len(given) > 1 and None not in given + self.columns_:
            if set(given) != set(self.columns_):
                raise UserError(f"The groups were fitted on the columns {self.columns_}, got {given}.")
            sensitive = np.asarray(sensitive, dtype=object)[:, [given.index(name) for name in self.columns_]]
        codes, names = pd.factorize(group_names(sensitive))
        by_group = [self.thresholds_.get(str(name), 0.0) for name in names]
        return np.array([*by_group, 0.0])[codes]  # a row with no group has the code -1


def group_names(sensitive: Groups) -> Array:
    """One name a row. With several columns a group is a combination, such as "Female & part-time"."""
    values = np.asarray(sensitive, dtype=object)
    if values.ndim not in (1, 2) or values.shape[1:] == (0,):
        raise UserError(f"sensitive must have one value a row, in one or more columns, got the shape {values.shape}.")
    first, *others = (_as_names(column) for column in (values.T if values.ndim == 2 else [values]))
    joined = first.str.cat(others, sep=" & ") if others else first
    return joined.to_numpy(object, na_value=None)


def _as_names(column: Array) -> pd.Series:
    """1, 1.0 and True are one group, since a single blank turns a column of integers into floats."""
    codes, distinct = pd.factorize(column)
    names = [str(int(value) if _is_whole(value) else value) for value in distinct]
    return pd.Series(np.array([*names, None], dtype=object)[codes], dtype="string")


def _is_whole(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and float(value).is_integer()


def _column_names(sensitive: Groups) -> list[str | None]:
    """None for a column that has no name."""
    if hasattr(sensitive, "columns"):
        return [str(name) for name in sensitive.columns]
    shape = np.shape(sensitive)
    return [None] * (shape[1] if len(shape) > 1 else 1)
