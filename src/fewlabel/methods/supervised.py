"""The control: the base learner on the labelled rows alone."""

from typing import Any

from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task


class Supervised(SelfLabelled):
    takes_synthetic_rows = False
    is_control = True

    def __init__(self, estimator: Any = None, *, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        [learner] = task.learners(self._base(), 1, reseed=False)
        return [task.fit(learner, task.labelled)]
