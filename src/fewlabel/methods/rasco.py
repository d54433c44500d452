"""Rasco. Wang, Luo and Zeng (2008), A random subspace method for co-training."""

from typing import Any

import numpy as np

from fewlabel.arrays import Array
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import class_quota, most_confident, without
from fewlabel.methods.task import Task


class Rasco(SelfLabelled):
    """Members see random subsets of `subspace_size` columns (by default half) and label rows together."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        max_iterations: int = 10,
        n_estimators: int = 30,
        subspace_size: int | None = None,
        random_state: Any = None,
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
