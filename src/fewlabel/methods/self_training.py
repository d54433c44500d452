"""Self-Training. Yarowsky (1995), Unsupervised word sense disambiguation rivaling supervised methods."""

from typing import Any

import numpy as np

from fewlabel import params
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task


class SelfTraining(SelfLabelled):
    """Label the rows above `threshold` (or the `k_best`), refit, and repeat. A pseudo-label is for good."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        threshold: float = 0.75,
        criterion: str = "threshold",
        k_best: int = 10,
        max_iter: int = 10,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.criterion = criterion
        self.k_best = k_best
        self.max_iter = max_iter
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        params.one_of("criterion", self.criterion, "threshold", "k_best")

    def _learn(self, task: Task) -> list[Member]:
        [learner] = task.learners(self._base(), 1, reseed=False)
        training, left = task.labelled, task.unlabelled
        member = task.fit(learner, training)
        for _ in range(self.max_iter):
            proba = task.proba(member, left)
            chosen = proba.max(axis=1) > self.threshold
            if self.criterion == "k_best":
                chosen = np.argsort(np.argsort(-proba.max(axis=1), kind="stable")) < self.k_best
            added = Batch(left, proba.argmax(axis=1)).where(chosen)
            if not task.record([added]):
                break
            training, left = training.plus(added), left[~chosen]
            # In file order, as scikit-learn's class has them: a forest's bootstrap depends on it.
            member = task.fit(learner, training.where(np.argsort(training.rows)))
        self.n_iter_ = min(len(task.rounds) + 1, self.max_iter)
        return [member]
