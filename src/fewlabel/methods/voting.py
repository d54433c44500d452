"""How a method's members vote. Each rule turns their probabilities into one score for each row and class."""

from collections.abc import Iterable

import numpy as np

from fewlabel.arrays import Array

_LEAST_PROBABILITY = 1e-6  # keeps two certain members that disagree from multiplying to nothing
_LEAST_WEIGHT = 0.5  # in the democratic rule, a member votes if its estimated accuracy is above this


def sum_rule(probas: Iterable[Array]) -> Array:
    """The members' mean probability, once it is scaled to sum to 1."""
    return sum(probas, np.zeros(1))


def product_rule(probas: Iterable[Array]) -> Array:
    """For members that see independent views of a row."""
    return np.prod([proba + _LEAST_PROBABILITY for proba in probas], axis=0)


def majority_rule(probas: Iterable[Array]) -> Array:
    """Votes, plus the mean probability: too little to overturn a vote, but it settles ties and ranks rows."""
    votes, total, n_members = np.zeros(1), np.zeros(1), 0
    for proba in probas:
        one_hot = np.eye(proba.shape[1])
        votes = votes + one_hot[proba.argmax(axis=1)]
        total = total + proba
        n_members += 1
    return votes + total / n_members


def democratic_rule(probas: Iterable[Array], weights: Array, n_classes: int) -> Array:
    """The mean weight of a class's voters, discounted where they are few. Members below 0.5 do not vote."""
    trusted = weights > _LEAST_WEIGHT
    if not trusted.any():
        trusted = weights > 0
    votes = np.array([proba.argmax(axis=1) for proba in probas])[trusted]
    n_voters, total_weight = tally(votes, weights[trusted], n_classes)
    discount = (n_voters + 0.5) / (n_voters + 1)
    return discount * total_weight / np.maximum(n_voters, 1)


def tally(votes: Array, weights: Array, n_classes: int) -> tuple[Array, Array]:
    """For each row and class: the number of its voters, and their total weight."""
    ballots = votes[:, :, None] == np.arange(n_classes)
    return ballots.sum(axis=0), (ballots * weights[:, None, None]).sum(axis=0)
