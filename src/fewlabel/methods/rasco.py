"""Rasco: co-training on random subspaces."""

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import class_quota, most_confident, without
from fewlabel.methods.task import Task


class Rasco(SelfLabelled):
    """Members see random subsets of the columns, and label rows together.

    Each round adds the rows that the members' mean probability is most confident of: one for the rarest class, and
    the others in proportion.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    max_iterations : int, default=10
        The most rounds of pseudo-labelling.
    n_estimators : int, default=30
        The number of members.
    subspace_size : int, default=None
        The number of columns that each member sees. By default, half of them.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One fitted learner for each subset.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    subspaces_ : list of ndarray
        The column positions that each member sees.

    References
    ----------
    Wang, Luo and Zeng (2008). A random subspace method for co-training.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import Rasco
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = Rasco(n_estimators=5, random_state=0).fit(X, y)
    >>> [len(columns) for columns in model.subspaces_]
    [2, 2, 2, 2, 2]
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        max_iterations: int = 10,
        n_estimators: int = 30,
        subspace_size: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.max_iterations = max_iterations
        self.n_estimators = n_estimators
        self.subspace_size = subspace_size
        self.random_state = random_state

    def _subspaces(self, task: Task, size: int) -> list[Array]:
        return [task.random.choice(task.n_features, size, replace=False) for _ in range(self.n_estimators)]

    def _learn(self, task: Task) -> list[Member]:
        size = min(self.subspace_size or max(1, task.n_features // 2), task.n_features)
        self.subspaces_ = [np.sort(columns) for columns in self._subspaces(task, size)]
        learners = list(zip(task.learners(self._base(), self.n_estimators), self.subspaces_))
        training, left = task.labelled, task.unlabelled
        members = [task.fit(learner, training, columns) for learner, columns in learners]
        for _ in range(self.max_iterations):
            added = most_confident(left, task.mean_proba(members, left), class_quota(task.shares))
            if not task.record([added]):
                break
            training, left = training.plus(added), without(left, added.rows)
            members = [task.fit(learner, training, columns) for learner, columns in learners]
        return members
