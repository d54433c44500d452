"""Tri-Training. Zhou and Li (2005), Tri-training: exploiting unlabeled data using three classifiers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task


class TriTraining(SelfLabelled):
    """Where two of three models agree they teach the third, as long as the expected wrong labels fall."""

    voting = "majority"

    def __init__(self, estimator: Any = None, *, max_iterations: int = 30, random_state: Any = None) -> None:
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
        on_labelled, on_pool = np.split(votes, [len(labelled.rows)], axis=1)
        last = [(0.5, 0)] * 3  # each model's error and number of pseudo-labels when last taught
        for _ in range(self.max_iterations):
            lessons = {}
            for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
                agree = on_labelled[j] == on_labelled[k]
                if not agree.any():
                    continue
                error = float(np.mean(on_labelled[j, agree] != labelled.labels[agree]))
                agreed = np.flatnonzero(on_pool[j] == on_pool[k])
                if size := lesson_size(error, len(agreed), *last[i]):
                    lessons[i] = edit(Batch(pool, on_pool[j]).where(task.random.permutation(agreed)[:size]))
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
    last_size = last_size or math.floor(error / (last_error - error) + 1)
    if last_size >= available:
        return 0
    if error * available < last_error * last_size:
        return available
    return math.ceil(last_error * last_size / error - 1) if last_size > error / (last_error - error) else 0
