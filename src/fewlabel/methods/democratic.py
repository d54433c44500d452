"""Democratic Co-Learning: different algorithms teach each other."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import Tags, get_tags

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.intervals import wilson
from fewlabel.labels import UNLABELLED
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task
from fewlabel.methods.voting import tally

_MOST_CONFIDENCE = 0.999999  # at 1, a confidence interval has no bounds


class DemocraticCoLearning(SelfLabelled):
    """Different algorithms vote, and a confident majority teaches the learners that voted otherwise.

    Parameters
    ----------
    estimators : list of classifiers, default=None
        Two or more learners. By default a tree, Gaussian naive Bayes and 3 nearest neighbours.
    estimator : classifier, default=None
        Replaces the tree among the default learners.
    alpha : float, default=0.95
        The confidence of the intervals for each learner's accuracy.
    max_iterations : int, default=20
        The most rounds of pseudo-labelling.
    max_unlabelled : int, default=20000
        The most unlabelled rows, drawn at random, that are voted on. Nearest neighbours trains on a share of them,
        so its time grows with their square.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One fitted copy of each learner.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    weights_ : ndarray
        Each member's weight in the vote: the middle of the interval for its accuracy on the labelled rows.

    References
    ----------
    Zhou and Goldman (2004). Democratic co-learning.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import DemocraticCoLearning
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> model = DemocraticCoLearning(random_state=0).fit(X, y)
    >>> [type(member.estimator).__name__ for member in model.members_]
    ['DecisionTree', 'GaussianNB', 'KNeighborsClassifier']
    >>> model.score(X[20:], truth[20:]) > 0.9
    True
    """

    voting = "democratic"

    def __init__(
        self,
        estimators: Sequence[BaseEstimator] | None = None,
        *,
        estimator: BaseEstimator | None = None,
        alpha: float = 0.95,
        max_iterations: int = 20,
        max_unlabelled: int = 20_000,
        random_state: Seed = None,
    ) -> None:
        self.estimators = estimators
        self.estimator = estimator
        self.alpha = alpha
        self.max_iterations = max_iterations
        self.max_unlabelled = max_unlabelled
        self.random_state = random_state

    def _committee(self) -> list[BaseEstimator]:
        if self.estimators is None:
            return [self._base(), GaussianNB(), KNeighborsClassifier(3)]
        return list(self.estimators)

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("The number of estimators", len(self._committee()), 2)
        params.between("alpha", self.alpha, 0, _MOST_CONFIDENCE, above=True)

    def _learn(self, task: Task) -> list[Member]:
        learners = [task.learners(estimator, 1)[0] for estimator in self._committee()]
        pool, n_labelled = task.unlabelled[: self.max_unlabelled], len(task.labelled.rows)
        everyone = np.concatenate([task.labelled.rows, pool])
        true_labels = np.concatenate([task.labelled.labels, np.full(len(pool), UNLABELLED)])
        # Each learner's label for every row, or UNLABELLED where the row is not in its training set.
        taught = np.tile(true_labels, (len(learners), 1))
        votes = np.empty_like(taught)
        errors = np.zeros(len(learners))  # the wrong labels expected in each training set
        members: dict[int, Member] = {}
        changed = list(range(len(learners)))
        for rounds_left in range(self.max_iterations, -1, -1):
            in_training = taught != UNLABELLED
            for i in changed:
                members[i] = task.fit(learners[i], Batch(everyone, taught[i]).where(in_training[i]))
                votes[i] = task.predict(members[i], everyone)
            # A learner's weight is the middle of the interval for its accuracy on the labelled rows.
            right = votes == taught
            low, high = wilson(right[:, :n_labelled].sum(axis=1), n_labelled, self.alpha)
            self.weights_ = (low + high) / 2
            # A learner is offered the new rows on which a confident majority outvoted it.
            label, is_confident = confident_majority(votes, self.weights_, task.n_classes)
            offered = is_confident & (votes != label) & ~in_training
            # It takes them if its training set gains more by their number than it loses by their errors.
            sizes, n_offered = in_training.sum(axis=1), offered.sum(axis=1)
            least_accuracy, _ = wilson(right.sum(axis=1), sizes, self.alpha)
            errors_after = errors + (1 - least_accuracy.mean()) * n_offered
            gains = quality(sizes + n_offered, errors_after) > quality(sizes, errors)
            changed = list(np.flatnonzero(gains))
            if not changed or not rounds_left:
                break
            for i in changed:
                taught[i, offered[i]] = label[offered[i]]
                errors[i] = errors_after[i]
            task.record(Batch(everyone, label).where(offered[i]) for i in changed)
        return list(members.values())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = all(get_tags(e).input_tags.allow_nan for e in self._committee())
        return tags


def confident_majority(votes: Array, weights: Array, n_classes: int) -> tuple[Array, Array]:
    """Each row's majority label, and whether its voters outweigh those of every other label."""
    n_voters, weight = tally(votes, weights, n_classes)
    label = n_voters.argmax(axis=1)
    has_most_voters = n_voters.max(axis=1) > np.sort(n_voters, axis=1)[:, -2]
    has_most_weight = weight[np.arange(len(label)), label] > np.sort(weight, axis=1)[:, -2]
    return label, has_most_voters & has_most_weight


def quality(size: Array, errors: Array) -> Array:
    """The worth of a training set with this many wrong labels. Past half of them wrong it has none."""
    return size * np.maximum(1 - 2 * errors / size, 0) ** 2
