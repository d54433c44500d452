"""DE-Tri-Training, as a classifier. Deng and Guo (2006), Tri-training and data editing based
semi-supervised clustering algorithm."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fewlabel.methods.task import Batch, Task
from fewlabel.methods.tri_training import TriTraining


class DeTriTraining(TriTraining):
    """Tri-Training whose pseudo-labels are edited by Depuration. True labels are never edited."""

    voting = "sum"

    def __init__(
        self, estimator: Any = None, *, k_neighbors: int = 3, max_iterations: int = 30, random_state: Any = None
    ) -> None:
        super().__init__(estimator, max_iterations=max_iterations, random_state=random_state)
        self.k_neighbors = k_neighbors

    def _editor(self, task: Task) -> Callable[[Batch], Batch]:
        points, k = task.points(), min(self.k_neighbors, len(task.labelled.rows))
        index = NearestNeighbors(n_neighbors=k).fit(points[task.labelled.rows])

        def depurate(batch: Batch) -> Batch:
            """A row takes the label that most of its labelled neighbours share, or is dropped."""
            nearest = task.labelled.labels[index.kneighbors(points[batch.rows], return_distance=False)]
            counts = (nearest[:, :, None] == np.arange(task.n_classes)).sum(axis=1)
            return Batch(batch.rows, counts.argmax(axis=1)).where(2 * counts.max(axis=1) > k)

        return depurate
