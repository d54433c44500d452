"""Self-Training: one model teaches itself."""

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel import params
from fewlabel.arrays import Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task


class SelfTraining(SelfLabelled):
    """Label the rows that the model is sure of, refit it, and repeat.

    A pseudo-label is never taken back. A fully grown tree is sure of every row, so it takes them all in its first
    round.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that labels the rows. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    threshold : float, default=0.75
        A row is labelled if its largest probability is above this.
    criterion : {"threshold", "k_best"}, default="threshold"
        Whether a round takes the rows above `threshold`, or the `k_best` most confident.
    k_best : int, default=10
        The rows that a round takes, with ``criterion="k_best"``.
    max_iter : int, default=10
        The most rounds of pseudo-labelling.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The one fitted learner.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    n_iter_ : int
        The rounds that were run, including a last one that found no rows.

    References
    ----------
    Yarowsky (1995). Unsupervised word sense disambiguation rivaling supervised methods.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.linear_model import LogisticRegression
    >>> from fewlabel import SelfTraining
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = SelfTraining(LogisticRegression(), criterion="k_best", k_best=5, max_iter=3).fit(X, y)
    >>> [len(added.rows) for added in model.rounds_]
    [5, 5, 5]
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        threshold: float = 0.75,
        criterion: str = "threshold",
        k_best: int = 10,
        max_iter: int = 10,
        random_state: Seed = None,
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
            confidence = proba.max(axis=1)
            if self.criterion == "k_best":
                rank = np.argsort(np.argsort(-confidence, kind="stable"))
                chosen = rank < self.k_best
            else:
                chosen = confidence > self.threshold
            added = Batch(left, proba.argmax(axis=1)).where(chosen)
            if not task.record([added]):
                break
            training, left = training.plus(added), left[~chosen]
            # In file order, as scikit-learn's class has them: a forest's bootstrap depends on it.
            member = task.fit(learner, training.where(np.argsort(training.rows)))
        self.n_iter_ = min(len(task.rounds) + 1, self.max_iter)
        return [member]
