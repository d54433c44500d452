"""Fairness on request: one threshold for each group, fitted on rows whose labels were not seen."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.data.schema import SMALLEST_GROUP

# The rows at which a group moves half of the way. Error rates need more, since they rest on estimated labels.
_HALF_TRUST = {"demographic_parity": 20, "equalized_odds": 45}


class GroupThresholds(BaseEstimator):
    """Moves each group's rates towards everyone's: the selection rate, or the true and false positive rates.

    A share `tolerance` of the way is left, since the last of a gap costs the most. A group moves less
    still where it is too small to tell its gap from noise. An unseen group keeps the shared threshold, 0.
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

    def fit(self, margin: Array, chance: Array, *, sensitive: Any) -> Self:
        """`margin` is over the shared threshold. `chance` is calibrated, and stands in for the unknown label."""
        self.check_parameters()
        weights = np.array([chance, 1 - chance] if self.needs_scores else [np.ones(len(margin))]) + 1e-9
        totals = weights.sum(axis=1)
        shared = weights[:, margin > 0].sum(axis=1) / totals
        codes, names = pd.factorize(np.asarray(sensitive, dtype=object), sort=True)
        self.thresholds_ = {
            str(name): self._threshold(margin[own], weights[:, own], shared, totals)
            for code, name in enumerate(names)
            if (own := codes == code).sum() >= SMALLEST_GROUP
        }
        return self

    def _threshold(self, margin: Array, weights: Array, shared: Array, totals: Array) -> float:
        # Every threshold that makes a difference, from the highest down, and the rates that it gives.
        values, place = np.unique(-margin, return_inverse=True)
        cuts = -np.concatenate([values[:1] - 1e-6, (values[1:] + values[:-1]) / 2, values[-1:] + 1e-6])
        selected = np.array([np.append(0, np.bincount(place, weight).cumsum()) for weight in weights])
        rates = selected / selected[:, -1:]
        now = int((values < 0).sum())
        # A gap is known only as well as the smaller of its two sides: this group, and everyone else.
        support = np.minimum(selected[:, -1], totals - selected[:, -1]).min()
        trust = support**4 / (support**4 + _HALF_TRUST[self.constraint] ** 4)
        wanted = rates[:, now] + (shared - rates[:, now]) * trust * (1 - self.tolerance)
        misses = np.abs(rates - wanted[:, None]).max(axis=0)
        return 0.0 if misses[now] <= misses.min() + 1e-12 else float(cuts[misses.argmin()])

    def thresholds(self, sensitive: Any) -> Array:
        codes, names = pd.factorize(np.asarray(sensitive, dtype=object))
        return np.array([*(self.thresholds_.get(str(name), 0.0) for name in names), 0.0])[codes]
