"""Rel-Rasco. Yaslan and Cataltepe (2010), Co-training with relevant random subspaces."""

import numpy as np
from scipy.special import xlogy

from fewlabel.arrays import Array
from fewlabel.methods.member import take
from fewlabel.methods.rasco import Rasco
from fewlabel.methods.task import Task
from fewlabel.trees.binning import bin_columns


class RelRasco(Rasco):
    """Rasco whose subsets lean towards the columns that say most about the label."""

    def _subspaces(self, task: Task, size: int) -> list[Array]:
        columns = np.asarray(take(task.X, task.labelled.rows), np.float64)
        self.relevance_ = mutual_information(columns, task.labelled.labels)
        return [tournaments(self.relevance_, size, task.random) for _ in range(self.n_estimators)]


def mutual_information(X: Array, labels: Array) -> Array:
    """In nats, for each column cut into bins of equal count: more rows, more bins, from 2 to 10."""
    codes = bin_columns(X, int(np.clip(np.sqrt(len(X) / 5), 2, 10))).codes
    joint = np.zeros((X.shape[1], codes.max() + 1, labels.max() + 1))
    np.add.at(joint, (np.arange(X.shape[1]), codes, labels[:, None]), 1)
    joint /= len(X)
    by_bin, by_class = joint.sum(axis=2), joint.sum(axis=1)
    entropy = -xlogy(by_bin, by_bin).sum(axis=1) - xlogy(by_class, by_class).sum(axis=1)
    return (entropy + xlogy(joint, joint).sum(axis=(1, 2))).round(12)


def tournaments(relevance: Array, size: int, random: np.random.Generator) -> Array:
    """`size` distinct columns, each the more relevant of two that are not yet chosen."""
    free, chosen = list(range(len(relevance))), []
    for first, step in random.random((size, 2)):
        a = int(first * len(free))
        b = (a + 1 + int(step * (len(free) - 1))) % len(free)
        chosen.append(free.pop(a if relevance[free[a]] >= relevance[free[b]] else b))
    return np.array(chosen)
