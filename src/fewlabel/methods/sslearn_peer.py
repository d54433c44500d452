"""sslearn 1.1.0's methods, unchanged, for comparing with published numbers."""

import contextlib
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import BaggingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task
from fewlabel.methods.views import Views, views_of
from fewlabel.seeding import global_seed

# Each method's class in sslearn, and what it does that its paper does not.
PEERS = {
    "self_training": ("SelfTraining", "it does not fit on scikit-learn 1.6+, so the class that it wraps runs"),
    "setred": ("Setred", "it never refits, so the result is the base learner on the labelled rows alone"),
    "co_training": ("CoTraining", "its threshold only reorders rows, and both views fill one joint quota"),
    "cobc": ("CoTrainingByCommittee", "it has no companion committees and accepts nearly every row, however unsure"),
    "democratic": ("DemocraticCoLearning", "its scores are no probabilities, and a class with no votes can win"),
    "rasco": ("Rasco", "it rounds class quotas up, which turns 51/49 into 2:1"),
    "rel_rasco": ("RelRasco", "a subspace can repeat a column, and it crashes with one label a class"),
    "co_forest": ("CoForest", "each tree labels rows for itself, and error is measured on training rows"),
    "tri_training": ("TriTraining", ""),
    "de_tri_training": ("DeTriTraining", "it trains on k-means labels in place of the true ones"),
}


class SslearnPeer(SelfLabelled):
    """One of sslearn's methods, behind our interface.

    Parameters
    ----------
    estimator : classifier, default=None
        The base learner that sslearn gets. It needs `predict_proba`. By default, a `fewlabel.trees.DecisionTree`.
    name : str, default="rasco"
        The method, as a key of `PEERS`.
    options : dict, default=None
        Keyword arguments for sslearn's constructor.
    views : list or dict of lists, default=None
        For Co-Training, as in `fewlabel.CoTraining`. sslearn takes two, so all but the first are joined.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    members_ : list of Member
        One member, which holds sslearn's fitted method.

    Examples
    --------
    >>> from fewlabel.methods.sslearn_peer import SslearnPeer
    >>> SslearnPeer(name="rasco").known_fault
    'it rounds class quotas up, which turns 51/49 into 2:1'
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        name: str = "rasco",
        options: Mapping[str, Any] | None = None,
        views: Views | None = None,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.name = name
        self.options = options
        self.views = views
        self.random_state = random_state

    @property
    def known_fault(self) -> str:
        """What sslearn's method does that its paper does not. Empty if nothing is known."""
        _, fault = PEERS[self.name]
        return fault

    def check_parameters(self) -> None:
        params.one_of("name", self.name, *PEERS)

    def _peer(self) -> BaseEstimator:
        from sslearn import wrapper

        base, options = clone(self._base()), self.options or {}
        if self.name == "self_training":
            return SelfTrainingClassifier(base, **options)
        if self.name == "democratic":
            base = [base, GaussianNB(), KNeighborsClassifier(3)]
        elif self.name == "cobc" and not _is_ensemble(base):
            base = BaggingClassifier(base)  # sslearn wants the committee, where we take a member
        class_name, _ = PEERS[self.name]
        return getattr(wrapper, class_name)(base, **options)

    def _learn(self, task: Task) -> list[Member]:
        extra = {}
        if self.name == "co_training":  # sslearn takes exactly two views
            first, *rest = views_of(self, task)
            self.views_ = [first, np.concatenate(rest)]
            extra = {"features": [view.tolist() for view in self.views_]}
        # A seeded base learner makes sslearn's members identical, so the seed goes in through NumPy.
        with global_seed(task.seed()), contextlib.redirect_stdout(io.StringIO()):
            peer = self._peer().fit(task.X, task.codes, **extra)
        return [PeerMember(peer, task.own_code, task.n_classes)]


def _is_ensemble(learner: BaseEstimator) -> bool:
    settings = learner.get_params()
    return "n_estimators" in settings or "learning_rate" in settings


class PeerMember(Member):
    """A fitted method of sslearn's, as the only member."""

    def proba(self, X: Array | pd.DataFrame) -> Array:
        if len(X) > 1:
            return super().proba(X)
        # sslearn's Democratic cannot predict a single row.
        return super().proba(np.repeat(X, 2, axis=0))[: len(X)]
