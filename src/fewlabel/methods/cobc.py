"""CoBC: co-training by committee."""

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import POOL_ROWS_A_PICK, class_quota, most_confident, without
from fewlabel.methods.task import Batch, Task


class CoBC(SelfLabelled):
    """A bagged committee in which each member is taught by the others.

    Each member has its own training set, which starts as a bootstrap of the labelled rows. In each round it gains
    the rows of a random pool that the other members are most confident of.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    n_estimators : int, default=10
        The number of members, at least 2.
    max_iterations : int, default=20
        The most rounds of pseudo-labelling.
    poolsize : int, default=100
        The unlabelled rows that each member's lesson is chosen from.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The committee.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.

    References
    ----------
    Hady and Schwenker (2008). Co-training by committee: a new semi-supervised learning framework.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import CoBC
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = CoBC(n_estimators=3, random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    fewest_members = 2

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_estimators: int = 10,
        max_iterations: int = 20,
        poolsize: int = 100,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_iterations = max_iterations
        self.poolsize = poolsize
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        learners = task.learners(self._base(), self.n_estimators)
        training = [task.bootstrap() for _ in learners]
        members = [task.fit(learner, batch) for learner, batch in zip(learners, training)]
        left, poolsize = task.unlabelled, int(self.poolsize)
        quota = class_quota(task.shares, most=self.poolsize / POOL_ROWS_A_PICK)
        for _ in range(self.max_iterations):
            if not len(left):
                break
            # All pools are drawn at once, so that each member predicts once a round.
            drawn = task.random.choice(left, min(poolsize * len(members), len(left)), replace=False)
            probas = np.array([task.proba(member, drawn) for member in members])
            free = np.arange(len(drawn))  # `free`, `pool` and `picked` hold places in `drawn`
            lessons = []
            for i, learner in enumerate(learners):
                pool = task.random.permutation(free)[:poolsize]
                by_companions = np.delete(probas[:, pool], i, axis=0).mean(axis=0)
                picked = most_confident(pool, by_companions, quota)
                free = without(free, picked.rows)
                lesson = Batch(drawn[picked.rows], picked.labels)
                lessons.append(lesson)
                if len(lesson.rows):
                    training[i] = training[i].plus(lesson)
                    members[i] = task.fit(learner, training[i])
            task.record(lessons)
            left = without(left, task.rounds[-1].rows)
        return members
