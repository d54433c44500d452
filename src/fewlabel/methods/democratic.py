"""Democratic Co-Learning. Zhou and Goldman (2004), Democratic co-learning."""

from statistics import NormalDist
from typing import Any

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import Tags, get_tags

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Batch, Task
from fewlabel.methods.voting import tally


class DemocraticCoLearning(SelfLabelled):
    """Different algorithms vote, and a confident majority teaches the learners that voted otherwise.

    `estimators` defaults to a tree (or `estimator`), naive Bayes and 3-NN. At most `max_unlabelled` rows,
    drawn at random, are voted on: 3-NN trains on a share of them, so its time grows with their square.
    """

    voting = "democratic"

    def __init__(
        self,
        estimators: Any = None,
        *,
        estimator: Any = None,
        alpha: float = 0.95,
        max_iterations: int = 20,
        max_unlabelled: int = 20_000,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.estimator = estimator
        self.alpha = alpha
        self.max_iterations = max_iterations
        self.max_unlabelled = max_unlabelled
        self.random_state = random_state

    def _committee(self) -> list[Any]:
        if self.estimators is None:
            return [self._base(), GaussianNB(), KNeighborsClassifier(3)]
        return list(self.estimators)

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("The number of estimators", len(self._committee()), 2)
        params.between("alpha", self.alpha, 0, 0.999999, above=True)

    def _learn(self, task: Task) -> list[Member]:
        learners = [task.learners(estimator, 1)[0] for estimator in self._committee()]
        pool, n_labelled = task.unlabelled[: self.max_unlabelled], len(task.labelled.rows)
        everyone = np.concatenate([task.labelled.rows, pool])
        # Each learner's label for every row, or -1 where the row is not in its training set.
        held = np.tile(np.concatenate([task.labelled.labels, np.full(len(pool), -1)]), (len(learners), 1))
        votes, errors = np.empty_like(held), np.zeros(len(learners))
        members: dict[int, Member] = {}
        changed = list(range(len(learners)))
        for remaining in range(self.max_iterations, -1, -1):
            for i in changed:
                members[i] = task.fit(learners[i], Batch(everyone, held[i]).where(held[i] >= 0))
                votes[i] = task.predict(members[i], everyone)
            right = votes == held
            self.weights_ = np.mean(wilson(right[:, :n_labelled].sum(axis=1), n_labelled, self.alpha), axis=0)
            sizes = (held >= 0).sum(axis=1)
            reliability = wilson(right.sum(axis=1), sizes, self.alpha)[0].mean()
            label, qualifies = confident_majority(votes, self.weights_, task.n_classes)
            offered = qualifies & (votes != label) & (held < 0)
            counts = offered.sum(axis=1)
            expected = errors + (1 - reliability) * counts
            changed = list(np.flatnonzero(quality(sizes + counts, expected) > quality(sizes, errors)))
            if not changed or not remaining:
                break
            for i in changed:
                held[i, offered[i]], errors[i] = label[offered[i]], expected[i]
            task.record(Batch(everyone, label).where(offered[i]) for i in changed)
        return list(members.values())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = all(get_tags(e).input_tags.allow_nan for e in self._committee())
        return tags


def confident_majority(votes: Array, weights: Array, n_classes: int) -> tuple[Array, Array]:
    """Each row's majority label, and whether its voters outweigh those of every other label."""
    size, weight = tally(votes, weights, n_classes)
    label = size.argmax(axis=1)
    fewer, lighter = np.sort(size, axis=1)[:, -2], np.sort(weight, axis=1)[:, -2]
    return label, (size.max(axis=1) > fewer) & (weight[np.arange(len(label)), label] > lighter)


def wilson(right: Array, total: Any, confidence: float) -> tuple[Array, Array]:
    """The interval for an accuracy. Unlike the normal one, it keeps a width when every row is right."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (right + z**2 / 2) / (total + z**2)
    half = z * np.sqrt(right * (total - right) / total + z**2 / 4) / (total + z**2)
    return centre - half, centre + half


def quality(size: Array, errors: Array) -> Array:
    """The worth of a training set with this many wrong labels. Past half of them wrong it has none."""
    return size * np.maximum(1 - 2 * errors / size, 0) ** 2
