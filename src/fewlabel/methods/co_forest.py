"""Co-Forest. Li and Zhou (2007), Improve computer-aided diagnosis with machine learning techniques using
undiagnosed samples."""

import math
from typing import Any

import numpy as np

from fewlabel.arrays import Array
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task


class CoForest(SelfLabelled):
    """Each random tree is taught by all the others, for as long as their out-of-bag error falls."""

    fewest_members = 2
    voting = "majority"

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 7,
        threshold: float = 0.75,
        max_iterations: int = 30,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.threshold = threshold
        self.max_iterations = max_iterations
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        learners = task.learners(self._base(), self.n_estimators)
        if learners[0].get_params().get("max_features", ...) is None:  # a plain tree becomes a random one
            learners = [tree.set_params(max_features=int(math.log2(task.n_features)) + 1) for tree in learners]
        labelled, pool = task.labelled, task.unlabelled
        bags = [task.bootstrap() for _ in learners]
        unseen = np.array([~np.isin(labelled.rows, bag.rows) for bag in bags])
        members = [task.fit(learner, bag) for learner, bag in zip(learners, bags)]
        on_labelled = np.array([task.proba(member, labelled.rows) for member in members])
        last = [(0.5, min(len(pool) / 10, 100))] * len(members)  # each tree's error and weight when last taught
        for _ in range(self.max_iterations):
            lessons: dict[int, tuple[Batch, Array]] = {}
            for i, (last_error, last_weight) in enumerate(last):
                others = np.arange(len(members)) != i
                error = out_of_bag_error(on_labelled[others], unseen[others], labelled.labels, self.threshold)
                if not error < last_error:
                    continue
                size = math.ceil(last_error * last_weight / error - 1) if error else len(pool)
                sample = task.random.choice(pool, np.clip(size, 0, len(pool)), replace=False)
                proba = task.mean_proba(members[:i] + members[i + 1 :], sample)
                sure = proba.max(axis=1) > self.threshold
                weight = proba.max(axis=1)[sure]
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
    proba = (probas * unseen[:, :, None]).sum(axis=0) / np.maximum(unseen.sum(axis=0), 1)[:, None]
    sure = proba.max(axis=1) > threshold
    return float(np.mean(proba.argmax(axis=1)[sure] != labels[sure])) if sure.any() else math.nan
