"""Tri-Training: two models teach the third."""

import math
from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task

_FIRST_ERROR = 0.5  # a model's first lesson needs teachers who are right more often than wrong


class TriTraining(SelfLabelled):
    """Where two of three models agree they teach the third, as long as the expected wrong labels fall.

    The models start from bootstraps of the labelled rows, and predict by majority.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    max_iterations : int, default=30
        The most rounds of pseudo-labelling.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The three models.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.

    References
    ----------
    Zhou and Li (2005). Tri-training: exploiting unlabeled data using three classifiers.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import TriTraining
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = TriTraining(random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    voting = "majority"

    def __init__(
        self, estimator: BaseEstimator | None = None, *, max_iterations: int = 30, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.max_iterations = max_iterations
        self.random_state = random_state

    def _editor(self, task: Task) -> Callable[[Batch], Batch]:
        """What happens to a model's pseudo-labels before it is refitted on them."""
        return lambda batch: batch

    def _learn(self, task: Task) -> list[Member]:
        learners, edit = task.learners(self._base(), 3), self._editor(task)
        labelled, pool = task.labelled, task.unlabelled
        everyone = np.concatenate([labelled.rows, pool])
        members = [task.fit(learner, task.bootstrap()) for learner in learners]
        votes = np.array([task.predict(member, everyone) for member in members])
        on_labelled, on_pool = np.split(votes, [len(labelled.rows)], axis=1)  # views, which follow `votes`
        last = [(_FIRST_ERROR, 0)] * 3  # each model's error and number of pseudo-labels when last taught
        for _ in range(self.max_iterations):
            lessons = {}
            for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):  # j and k teach i
                agree = on_labelled[j] == on_labelled[k]
                if not agree.any():
                    continue
                error = float(np.mean(on_labelled[j, agree] != labelled.labels[agree]))
                agreed = np.flatnonzero(on_pool[j] == on_pool[k])
                if size := lesson_size(error, len(agreed), *last[i]):
                    chosen = task.random.permutation(agreed)[:size]
                    lessons[i] = edit(Batch(pool, on_pool[j]).where(chosen))
                    last[i] = error, size
            if not task.record(lessons.values()):
                break
            for i, batch in lessons.items():
                members[i] = task.fit(learners[i], labelled.plus(batch))
                votes[i] = task.predict(members[i], everyone)
        return members


def lesson_size(error: float, available: int, last_error: float, last_size: int) -> int:
    """How many of the agreed rows a model may take: more than last time, with fewer expected errors. Or 0."""
    if error >= last_error:
        return 0
    break_even = error / (last_error - error)  # after a lesson larger than this, one more row still means fewer errors
    if last_size == 0:  # never taught before
        last_size = math.floor(break_even + 1)
    if last_size >= available:
        return 0
    if error * available < last_error * last_size:
        return available
    if last_size <= break_even:
        return 0
    return math.ceil(last_error * last_size / error - 1)
