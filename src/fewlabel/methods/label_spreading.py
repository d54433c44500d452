"""The graph baseline. Zhou, Bousquet, Lal, Weston and Schölkopf (2004), Learning with local and global
consistency, as scikit-learn implements it."""

from typing import Any

import numpy as np
from sklearn import semi_supervised

from fewlabel.labels import UNLABELLED
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task


class LabelSpreading(SelfLabelled):
    """Labels spread over the k-NN graph, whose memory is linear in the rows; the RBF graph's is quadratic."""

    def __init__(
        self, *, n_neighbors: int = 7, alpha: float = 0.2, max_iter: int = 30, random_state: Any = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def _base(self) -> Any:
        return semi_supervised.LabelSpreading(
            "knn", n_neighbors=self.n_neighbors, alpha=self.alpha, max_iter=self.max_iter
        )

    def _learn(self, task: Task) -> list[Member]:
        y = np.full(len(task.X), UNLABELLED)
        y[task.labelled.rows] = task.labelled.labels
        graph = self._base().set_params(n_neighbors=min(self.n_neighbors, len(y))).fit(task.X, y)
        self.n_iter_ = graph.n_iter_
        return [Member(graph, np.arange(task.n_classes), task.n_classes)]
