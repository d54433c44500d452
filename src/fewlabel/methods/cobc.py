"""CoBC. Hady and Schwenker (2008), Co-training by committee: a new semi-supervised learning framework."""

from typing import Any

import numpy as np

from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import class_quota, most_confident, without
from fewlabel.methods.task import Task


class CoBC(SelfLabelled):
    """A bagged committee. Each member has its own training set, which the other members add to."""

    fewest_members = 2

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 10,
        max_iterations: int = 20,
        poolsize: int = 100,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_iterations = max_iterations
        self.poolsize = poolsize
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        learners = task.learners(self._base(), self.n_estimators)
        sets = [task.bootstrap() for _ in learners]
        members = [task.fit(learner, training) for learner, training in zip(learners, sets)]
        left, quota = task.unlabelled, class_quota(task.shares, most=self.poolsize / 5)
        for _ in range(self.max_iterations):
            if not len(left):
                break
            # All pools are drawn at once, so that each member predicts once a round.
            drawn = task.random.choice(left, min(int(self.poolsize) * len(members), len(left)), replace=False)
            probas = np.array([task.proba(member, drawn) for member in members])
            free, added = np.arange(len(drawn)), []
            for i, learner in enumerate(learners):
                pool = task.random.permutation(free)[: int(self.poolsize)]
                companions = np.delete(probas[:, pool], i, axis=0).mean(axis=0)
                picked = most_confident(pool, companions, quota)
                free = without(free, picked.rows)
                added.append(picked._replace(rows=drawn[picked.rows]))
                if len(picked.rows):
                    sets[i] = sets[i].plus(added[-1])
                    members[i] = task.fit(learner, sets[i])
            task.record(added)
            left = without(left, task.rounds[-1].rows)
        return members
