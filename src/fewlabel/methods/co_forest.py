"""Co-Forest: the trees of a random forest teach each other."""

import math

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task

# What a tree's first lesson is measured against, in place of an earlier one.
_FIRST_ERROR = 0.5
_POOL_DIVISOR, _MOST_FIRST_WEIGHT = 10, 100  # its weight is a tenth of the pool, and at most 100


class CoForest(SelfLabelled):
    """Each random tree is taught by all the others, for as long as their out-of-bag error falls.

    A pseudo-label is weighted by the teachers' confidence. The members predict by majority.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. By default, a `fewlabel.trees.DecisionTree`. If its `max_features`
        is None, it tries log2(n_columns) + 1 columns at each split.
    n_estimators : int, default=7
        The number of members, at least 2.
    threshold : float, default=0.75
        A row is taught if the other members' mean probability is above this.
    max_iterations : int, default=30
        The most rounds of pseudo-labelling.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The trees.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.

    References
    ----------
    Li and Zhou (2007). Improve computer-aided diagnosis with machine learning techniques using undiagnosed samples.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import CoForest
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = CoForest(random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    fewest_members = 2
    voting = "majority"

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        n_estimators: int = 7,
        threshold: float = 0.75,
        max_iterations: int = 30,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_iterations = max_iterations
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        learners = task.learners(self._base(), self.n_estimators)
        settings = learners[0].get_params()
        if "max_features" in settings and settings["max_features"] is None:  # a plain tree becomes a random one
            columns_a_split = int(math.log2(task.n_features)) + 1
            learners = [tree.set_params(max_features=columns_a_split) for tree in learners]
        labelled, pool = task.labelled, task.unlabelled
        bags = [task.bootstrap() for _ in learners]
        unseen = np.array([~np.isin(labelled.rows, bag.rows) for bag in bags])
        members = [task.fit(learner, bag) for learner, bag in zip(learners, bags)]
        on_labelled = np.array([task.proba(member, labelled.rows) for member in members])
        first_weight = min(len(pool) / _POOL_DIVISOR, _MOST_FIRST_WEIGHT)
        last = [(_FIRST_ERROR, first_weight)] * len(members)  # each tree's error and weight when last taught
        for _ in range(self.max_iterations):
            lessons: dict[int, tuple[Batch, Array]] = {}
            for i, (last_error, last_weight) in enumerate(last):
                others = np.arange(len(members)) != i
                error = out_of_bag_error(on_labelled[others], unseen[others], labelled.labels, self.threshold)
                if math.isnan(error) or error >= last_error:
                    continue
                # The most rows whose expected errors stay below those of the last lesson.
                size = math.ceil(last_error * last_weight / error - 1) if error else len(pool)
                sample = task.random.choice(pool, np.clip(size, 0, len(pool)), replace=False)
                proba = task.mean_proba(members[:i] + members[i + 1 :], sample)
                confidence = proba.max(axis=1)
                sure = confidence > self.threshold
                weight = confidence[sure]
                if len(weight) > last_weight and error * weight.sum() < last_error * last_weight:
                    lessons[i] = Batch(sample, proba.argmax(axis=1)).where(sure), weight
                    last[i] = error, weight.sum()
            if not task.record(batch for batch, _ in lessons.values()):
                break
            for i, (batch, weight) in lessons.items():
                weights = np.concatenate([np.ones(len(labelled.rows)), weight])
                members[i] = task.fit(learners[i], labelled.plus(batch), weight=weights)
                on_labelled[i] = task.proba(members[i], labelled.rows)
        return members


def out_of_bag_error(probas: Array, unseen: Array, labels: Array, threshold: float) -> float:
    """The error of the members that did not draw a row, over the rows that they are sure of. NaN if none."""
    total = (probas * unseen[:, :, None]).sum(axis=0)
    n_judges = unseen.sum(axis=0)
    proba = total / np.maximum(n_judges, 1)[:, None]
    sure = proba.max(axis=1) > threshold
    if not sure.any():
        return math.nan
    return float(np.mean(proba.argmax(axis=1)[sure] != labels[sure]))
