"""The control: the base learner on the labelled rows alone."""

from sklearn.base import BaseEstimator

from fewlabel.arrays import Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task


class Supervised(SelfLabelled):
    """The control: the base learner, fitted on the labelled rows alone.

    A method that does not beat this one gained nothing from the unlabelled rows.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that is fitted. It needs `predict_proba`. By default, a `fewlabel.trees.DecisionTree`.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        The one fitted learner.
    rounds_ : list
        Always empty.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import Supervised
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = Supervised(random_state=0).fit(X, y)
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    >>> model.rounds_
    []
    """

    takes_synthetic_rows = False
    is_control = True

    def __init__(self, estimator: BaseEstimator | None = None, *, random_state: Seed = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def _learn(self, task: Task) -> list[Member]:
        [learner] = task.learners(self._base(), 1, reseed=False)
        return [task.fit(learner, task.labelled)]
