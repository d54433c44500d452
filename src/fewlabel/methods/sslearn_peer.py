"""sslearn 1.1.0's methods, unchanged, for comparing with published numbers."""

import contextlib
import io
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

from fewlabel import params
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.member import Member
from fewlabel.methods.task import Task
from fewlabel.methods.views import views_of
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
    """sslearn's method `name` behind our interface. `options` go to its constructor; `views` are Co-Training's."""

    def __init__(
        self,
        estimator: Any = None,
        *,
        name: str = "rasco",
        options: Any = None,
        views: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.name = name
        self.options = options
        self.views = views
        self.random_state = random_state

    @property
    def known_fault(self) -> str:
        return PEERS[self.name][1]

    def check_parameters(self) -> None:
        params.one_of("name", self.name, *PEERS)

    def _peer(self) -> Any:
        from sslearn import wrapper

        base, options = clone(self._base()), self.options or {}
        if self.name == "self_training":
            return SelfTrainingClassifier(base, **options)
        if self.name == "democratic":
            base = [base, GaussianNB(), KNeighborsClassifier(3)]
        elif self.name == "cobc" and not {"n_estimators", "learning_rate"} & set(base.get_params()):
            base = BaggingClassifier(base)  # sslearn wants the committee, where we take a member
        return getattr(wrapper, PEERS[self.name][0])(base, **options)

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


class PeerMember(Member):
    def proba(self, X: Any) -> Any:
        # sslearn's Democratic cannot predict a single row.
        return super().proba(X if len(X) > 1 else np.repeat(X, 2, axis=0))[: len(X)]
