"""Setred: self-training with editing."""

import math
from statistics import NormalDist

import numpy as np
from numba import njit
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier

from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import class_quota, most_confident, without
from fewlabel.methods.task import Task

_LEAST_TAIL = 1e-12  # the normal quantile is infinite at the levels 0 and 1


class Setred(SelfLabelled):
    """Self-training that keeps a pseudo-label only if the row's neighbours agree with it.

    Each round takes the most confident rows of a random pool as candidates. A candidate is kept if its neighbours
    contradict it significantly less than random labels would. A rejected row is not tried again.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that labels the rows. It needs `predict_proba`. By default, 3 nearest neighbours.
    max_iterations : int, default=40
        The most rounds of pseudo-labelling.
    poolsize : float, default=0.25
        The share of the unlabelled rows that each round looks at.
    rejection_threshold : float, default=0.05
        The level of the test. A lower one keeps fewer candidates.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The one fitted learner.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.

    References
    ----------
    Li and Zhou (2005). SETRED: Self-training with editing.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import Setred
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = Setred(max_iterations=5, random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        max_iterations: int = 40,
        poolsize: float = 0.25,
        rejection_threshold: float = 0.05,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.max_iterations = max_iterations
        self.poolsize = poolsize
        self.rejection_threshold = rejection_threshold
        self.random_state = random_state

    def _base(self) -> BaseEstimator:
        return KNeighborsClassifier(3) if self.estimator is None else self.estimator

    def _learn(self, task: Task) -> list[Member]:
        [learner] = task.learners(self._base(), 1, reseed=False)
        training, left, points = task.labelled, task.unlabelled, task.points()
        size = math.ceil(self.poolsize * len(left))
        member = task.fit(learner, training)
        for _ in range(self.max_iterations):
            if not len(left):
                break
            pool = task.random.choice(left, min(size, len(left)), replace=False)
            candidates = most_confident(pool, task.proba(member, pool), class_quota(task.shares))
            graph = training.plus(candidates)
            edges = neighbour_weights(points[graph.rows], len(candidates.rows))
            passes = well_supported(edges, graph.labels, task.shares, self.rejection_threshold)
            kept = candidates.where(passes)
            left = without(left, candidates.rows)
            if task.record([kept]):
                training = training.plus(kept)
                member = task.fit(learner, training)
        return [member]


def well_supported(edges: Array, labels: Array, shares: Array, level: float) -> Array:
    """The cut-edge test for the last `len(edges)` rows: is the weight to other classes in the left tail?"""
    own = labels[len(labels) - len(edges) :]
    cut = (edges * (labels != own[:, None])).sum(axis=1)
    # The cut weight's mean and deviation, if the neighbours' labels were drawn at random with the class shares.
    mean = (1 - shares[own]) * edges.sum(axis=1)
    deviation = np.sqrt(shares[own] * (1 - shares[own]) * (edges**2).sum(axis=1))
    level = min(max(level, _LEAST_TAIL), 1 - _LEAST_TAIL)
    quantile = NormalDist().inv_cdf(level)
    # With few edges the tail lies below zero, so a row that no neighbour contradicts always passes.
    return cut <= np.maximum(mean + quantile * deviation, 0)


@njit(cache=True, fastmath=True)
def neighbour_weights(points: Array, n_last: int) -> Array:
    """Edges of the last rows in the relative neighbourhood graph: 1 / (1 + distance), or 0 for no edge."""

    def squared(a: int, b: int) -> float:
        total = 0.0
        for f in range(points.shape[1]):
            total += (points[a, f] - points[b, f]) ** 2
        return total

    weights = np.zeros((n_last, len(points)))
    for line, a in enumerate(range(len(points) - n_last, len(points))):
        reach = np.array([squared(a, b) for b in range(len(points))])
        nearest = np.argsort(reach)
        for b in nearest:
            # Rows a and b are joined unless a third row c is closer to both, by more than rounding.
            joined, limit = b != a, reach[b] * (1 - 1e-12)
            for c in nearest:  # a third row that is closer to both is nearly always among the first few
                if not joined or reach[c] >= limit:
                    break
                joined = c == a or squared(b, c) >= limit
            weights[line, b] = joined / (1 + np.sqrt(reach[b]))
    return weights
