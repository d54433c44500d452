"""Co-Training. Blum and Mitchell (1998), Combining labeled and unlabeled data with co-training."""

from typing import Any

import numpy as np

from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import class_quota, most_confident, without
from fewlabel.methods.task import NO_ROWS, Batch, Task
from fewlabel.methods.views import views_of


class CoTraining(SelfLabelled):
    """One model for each view labels its most confident rows of a small pool, for all models.

    `views` is a list, or a dict by name, of two or more lists of column names or positions. Without it the
    columns are split in two at random. `views_` has the positions that were used.
    """

    voting = "product"

    def __init__(
        self,
        estimator: Any = None,
        *,
        views: Any = None,
        max_iterations: int = 30,
        poolsize: int = 75,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.max_iterations = max_iterations
        self.poolsize = poolsize
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        self.views_ = views_of(self, task)
        learners = task.learners(self._base(), len(self.views_))
        training, left = task.labelled, task.unlabelled
        quota = class_quota(task.shares, most=self.poolsize / 5)
        members = [task.fit(learner, training, view) for learner, view in zip(learners, self.views_)]
        for _ in range(self.max_iterations):
            pool = left[: int(self.poolsize)]
            picked = NO_ROWS.plus(*(most_confident(pool, task.proba(member, pool), quota) for member in members))
            added = undisputed(picked)
            left = without(left, picked.rows)
            if task.record([added]):
                training = training.plus(added)
                members = [task.fit(learner, training, view) for learner, view in zip(learners, self.views_)]
        return members


def undisputed(picked: Batch) -> Batch:
    """Each row once, less those that two views labelled differently."""
    pairs = np.unique(np.column_stack(picked), axis=0)
    rows, counts = np.unique(pairs[:, 0], return_counts=True)
    return Batch(*pairs[np.isin(pairs[:, 0], rows[counts == 1])].T)
