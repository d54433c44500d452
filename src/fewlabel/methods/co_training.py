"""Co-Training: models on different columns teach each other."""

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.selection import POOL_ROWS_A_PICK, class_quota, most_confident, without
from fewlabel.methods.task import NO_ROWS, Batch, Task
from fewlabel.methods.views import Views, views_of


class CoTraining(SelfLabelled):
    """One model for each view of the columns labels its most confident rows, for all the models.

    A row that two views label differently is dropped. The models' probabilities are multiplied to predict.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each view copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    views : list or dict of lists, default=None
        Two or more lists of column names or positions. By default the columns are split in two at random.
    max_iterations : int, default=30
        The most rounds of pseudo-labelling.
    poolsize : int, default=75
        The unlabelled rows that each round chooses from.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One fitted learner for each view.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    views_ : list of ndarray
        The column positions of each view.

    References
    ----------
    Blum and Mitchell (1998). Combining labeled and unlabeled data with co-training.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import CoTraining
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = CoTraining(views=[[0, 1], [2, 3]], random_state=0).fit(X, y)
    >>> model.views_
    [array([0, 1]), array([2, 3])]
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    voting = "product"

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        views: Views | None = None,
        max_iterations: int = 30,
        poolsize: int = 75,
        random_state: Seed = None,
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
        quota = class_quota(task.shares, most=self.poolsize / POOL_ROWS_A_PICK)
        members = [task.fit(learner, training, view) for learner, view in zip(learners, self.views_)]
        for _ in range(self.max_iterations):
            pool = left[: int(self.poolsize)]
            picks = [most_confident(pool, task.proba(member, pool), quota) for member in members]
            picked = NO_ROWS.plus(*picks)
            added = undisputed(picked)
            left = without(left, picked.rows)
            if task.record([added]):
                training = training.plus(added)
                members = [task.fit(learner, training, view) for learner, view in zip(learners, self.views_)]
        return members


def undisputed(picked: Batch) -> Batch:
    """Each row once, less those that two views labelled differently."""
    distinct = Batch(*np.unique(np.column_stack(picked), axis=0).T)
    rows, n_labels = np.unique(distinct.rows, return_counts=True)
    return distinct.where(np.isin(distinct.rows, rows[n_labels == 1]))
