"""Rel-Rasco: co-training on relevant random subspaces."""

import numpy as np
from scipy.special import xlogy

from fewlabel.arrays import Array
from fewlabel.methods.member import take
from fewlabel.methods.rasco import Rasco
from fewlabel.methods.task import Task
from fewlabel.trees.binning import bin_columns

_ROWS_DIVISOR = 5  # a column of n rows is cut into sqrt(n / 5) bins, within the limits below
_FEWEST_BINS, _MOST_BINS = 2, 10
_DIGITS = 12  # relevances that agree to this many digits differ only by rounding, and so tie


class RelRasco(Rasco):
    """Rasco whose subsets lean towards the columns that say most about the label.

    Each column of a subset is the more relevant of two that are drawn at random.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that each member copies. It needs `predict_proba`. By default, a
        `fewlabel.trees.DecisionTree`.
    max_iterations : int, default=10
        The most rounds of pseudo-labelling.
    n_estimators : int, default=30
        The number of members.
    subspace_size : int, default=None
        The number of columns that each member sees. By default, half of them.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One fitted learner for each subset.
    rounds_ : list of Batch
        For each round, the rows that got a pseudo-label, and those labels.
    subspaces_ : list of ndarray
        The column positions that each member sees.
    relevance_ : ndarray
        Each column's mutual information with the label, in nats.

    References
    ----------
    Yaslan and Cataltepe (2010). Co-training with relevant random subspaces.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from fewlabel import RelRasco
    >>> X, truth = make_blobs(100, n_features=4, centers=2, random_state=0)
    >>> y = truth.copy()
    >>> y[20:] = -1  # only the first 20 rows are labelled
    >>> X[:, 3] = 0  # a column that says nothing
    >>> model = RelRasco(random_state=0).fit(X, y)
    >>> any(3 in columns for columns in model.subspaces_)
    False
    """

    def _subspaces(self, task: Task, size: int) -> list[Array]:
        columns = np.asarray(take(task.X, task.labelled.rows), np.float64)
        self.relevance_ = mutual_information(columns, task.labelled.labels)
        return [tournaments(self.relevance_, size, task.random) for _ in range(self.n_estimators)]


def mutual_information(X: Array, labels: Array) -> Array:
    """In nats, for each column cut into bins of equal count: more rows, more bins, from 2 to 10."""
    n_bins = int(np.clip(np.sqrt(len(X) / _ROWS_DIVISOR), _FEWEST_BINS, _MOST_BINS))
    codes = bin_columns(X, n_bins).codes
    joint = np.zeros((X.shape[1], codes.max() + 1, labels.max() + 1))  # by column, bin and class
    np.add.at(joint, (np.arange(X.shape[1]), codes, labels[:, None]), 1)
    joint /= len(X)
    by_bin, by_class = joint.sum(axis=2), joint.sum(axis=1)
    bin_entropy = -xlogy(by_bin, by_bin).sum(axis=1)
    class_entropy = -xlogy(by_class, by_class).sum(axis=1)
    joint_entropy = -xlogy(joint, joint).sum(axis=(1, 2))
    return (bin_entropy + class_entropy - joint_entropy).round(_DIGITS)


def tournaments(relevance: Array, size: int, random: np.random.Generator) -> Array:
    """`size` distinct columns, each the more relevant of two that are not yet chosen."""
    free, chosen = list(range(len(relevance))), []
    for first_draw, second_draw in random.random((size, 2)):
        first = int(first_draw * len(free))
        steps_on = 1 + int(second_draw * (len(free) - 1))  # to any other free column, counting round the end
        second = (first + steps_on) % len(free)
        winner = first if relevance[free[first]] >= relevance[free[second]] else second
        chosen.append(free.pop(winner))
    return np.array(chosen)
