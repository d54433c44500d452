"""The graph baseline, as scikit-learn implements it."""

import numpy as np
from sklearn import semi_supervised
from sklearn.base import BaseEstimator

from fewlabel.arrays import Seed
from fewlabel.labels import UNLABELLED
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task


class LabelSpreading(SelfLabelled):
    """Labels spread from row to row over the graph of nearest neighbours.

    This graph's memory is linear in the rows; that of scikit-learn's default RBF graph is quadratic. The fitted
    model holds its training rows.

    Parameters
    ----------
    n_neighbors : int, default=7
        The neighbours that each row is joined to.
    alpha : float, default=0.2
        How much of its label a row takes from its neighbours, between 0 and 1.
    max_iter : int, default=30
        The most steps of spreading.
    random_state : int, RandomState or None, default=None
        Has no effect. It is there because every method takes it.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One member, which holds scikit-learn's fitted `LabelSpreading`.
    n_iter_ : int
        The steps that were taken.

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf (2004). Learning with local and global consistency.

    Examples
    --------
    >>> from fewlabel import LabelSpreading
    >>> X = [[0], [1], [2], [50], [51], [52]]
    >>> y = ["low", None, None, None, None, "high"]
    >>> LabelSpreading(n_neighbors=3).fit(X, y).predict([[2], [50]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self, *, n_neighbors: int = 7, alpha: float = 0.2, max_iter: int = 30, random_state: Seed = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def _base(self) -> BaseEstimator:
        return semi_supervised.LabelSpreading(
            "knn", n_neighbors=self.n_neighbors, alpha=self.alpha, max_iter=self.max_iter
        )

    def _learn(self, task: Task) -> list[Member]:
        y = np.full(len(task.X), UNLABELLED)
        y[task.labelled.rows] = task.labelled.labels
        graph = self._base().set_params(n_neighbors=min(self.n_neighbors, len(y)))
        graph.fit(task.X, y)
        self.n_iter_ = graph.n_iter_
        return [Member(graph, np.arange(task.n_classes), task.n_classes)]
