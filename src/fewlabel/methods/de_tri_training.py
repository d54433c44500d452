"""DE-Tri-Training, as a classifier: Tri-Training with data editing."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

from fewlabel.arrays import Seed
from fewlabel.methods.task import Batch, Task
from fewlabel.methods.tri_training import TriTraining


class DeTriTraining(TriTraining):
    """Tri-Training whose pseudo-labels are edited by their labelled neighbours.

    The edit is called Depuration: a row takes the label that most of its neighbours share, or is dropped if there
    is none. True labels are never edited. The models' probabilities are averaged to predict.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    k_neighbors : int, default=3
        The labelled neighbours that vote on each pseudo-label.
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
    Deng and Guo (2006). Tri-training and data editing based semi-supervised clustering algorithm.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import DeTriTraining
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = DeTriTraining(random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    voting = "sum"

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        k_neighbors: int = 3,
        max_iterations: int = 30,
        random_state: Seed = None,
    ) -> None:
        super().__init__(estimator, max_iterations=max_iterations, random_state=random_state)
        self.k_neighbors = k_neighbors

    def _editor(self, task: Task) -> Callable[[Batch], Batch]:
        points, k = task.points(), min(self.k_neighbors, len(task.labelled.rows))
        index = NearestNeighbors(n_neighbors=k).fit(points[task.labelled.rows])

        def depurate(batch: Batch) -> Batch:
            """A row takes the label that most of its labelled neighbours share, or is dropped."""
            nearest = index.kneighbors(points[batch.rows], return_distance=False)
            their_labels = task.labelled.labels[nearest]
            votes = (their_labels[:, :, None] == np.arange(task.n_classes)).sum(axis=1)
            has_majority = 2 * votes.max(axis=1) > k
            return Batch(batch.rows, votes.argmax(axis=1)).where(has_majority)

        return depurate
