"""Gradient-boosted trees for the log loss."""

import numpy as np
from scipy.special import expit, log_softmax, softmax
from sklearn.model_selection import train_test_split

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.trees.base import ClassWeight, TreeLearner
from fewlabel.trees.binning import MAX_BINS, bin_columns, merge_equal_rows
from fewlabel.trees.grower import COUNT, Rules, grow_boosted, workspace
from fewlabel.trees.nodes import Nodes, allocate, join
from fewlabel.trees.predictor import leaf_sums

_EARLY_STOPPING_ROWS = 10_000  # early_stopping="auto" applies above this many rows, as in scikit-learn
_LEAST_HESSIAN = 1e-3  # on each side of a split, as in scikit-learn
_LEAST_SHARE = 1e-15  # keeps the logarithm finite for a class without weight


class GradientBoosting(TreeLearner):
    """Compiled gradient boosting, with the parameters of scikit-learn's `HistGradientBoostingClassifier`.

    Every column is taken as a number. Missing values (NaN) are allowed, and sparse input is not.

    Parameters
    ----------
    learning_rate : float, default=0.1
        The factor by which each tree's leaves are shrunk.
    max_iter : int, default=100
        The most rounds. A round grows one tree for two classes, and one for each class where there are more.
    max_leaf_nodes : int or None, default=31
        The most leaves in a tree.
    max_depth : int, default=None
        The most splits from the root to a leaf.
    min_samples_leaf : int, default=20
        The fewest rows in a leaf.
    l2_regularization : float, default=0.0
        The penalty on the leaves' values.
    max_bins : int, default=255
        The most bins that a column is cut into, up to 255.
    early_stopping : bool or "auto", default="auto"
        Stop when the loss on held-out rows no longer falls. "auto" does so above 10,000 rows.
    validation_fraction : float, default=0.1
        The share of the rows that early stopping holds out.
    n_iter_no_change : int, default=10
        Early stopping waits this many rounds for the loss to fall.
    tol : float, default=1e-7
        A smaller fall of the loss does not count.
    class_weight : dict or "balanced", default=None
        A weight for each class. "balanced" gives every class the same total weight.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    feature_importances_ : ndarray
        Each column's share of the total gain of all splits. They sum to 1, or are all 0 if no split gained
        anything.
    n_iter_ : int
        The rounds that were run.
    baseline_ : ndarray
        The scores before the first tree.
    nodes_ : Nodes
        The splits and leaves, as flat arrays.

    References
    ----------
    Friedman (2001). Greedy function approximation: a gradient boosting machine.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.trees import GradientBoosting
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = np.where(X[:, 1] > 0, "pass", "fail")  # only the middle column matters
    >>> model = GradientBoosting(random_state=0).fit(X, y)
    >>> model.predict([[0, 2, 0], [0, -2, 0]]).tolist()
    ['pass', 'fail']
    >>> int(model.feature_importances_.argmax())
    1
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.1,
        max_iter: int = 100,
        max_leaf_nodes: int | None = 31,
        max_depth: int | None = None,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_bins: int = MAX_BINS,
        early_stopping: bool | str = "auto",
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 10,
        tol: float = 1e-7,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_bins = max_bins
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.class_weight = class_weight
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        params.between("learning_rate", self.learning_rate, 0, np.inf, above=True)
        params.between("validation_fraction", self.validation_fraction, 0, 1, above=True)
        params.one_of("early_stopping", self.early_stopping, "auto", True, False)
        params.whole("max_bins", self.max_bins, 2)
        params.between("max_bins", self.max_bins, 2, MAX_BINS)
        for name in ("max_iter", "min_samples_leaf", "n_iter_no_change"):
            params.whole(name, getattr(self, name), 1)
        for name in ("l2_regularization", "tol"):
            params.between(name, getattr(self, name), 0, np.inf)

    def _n_outputs(self) -> int:
        return len(self.classes_) if len(self.classes_) > 2 else 1

    def _n_leaf_values(self) -> int:
        return 1

    def _n_rounds(self) -> int:
        return self.max_iter

    def _rules(self, n_rows: int, n_columns: int) -> Rules:
        return Rules(
            boosting=True,
            max_depth=int(self.max_depth or n_rows),
            max_leaves=int(max(1, min(self.max_leaf_nodes or n_rows, n_rows // self.min_samples_leaf))),
            best_first=self.max_leaf_nodes is not None,
            max_features=n_columns,
            min_split=2 * int(self.min_samples_leaf),
            min_leaf=int(self.min_samples_leaf),
            min_weight=_LEAST_HESSIAN,
            l2=float(self.l2_regularization),
            shrinkage=float(self.learning_rate),
        )

    def _grow(self, X: Array, y: Array, weight: Array | None, seed: int) -> Nodes:
        weight = np.ones(len(X)) if weight is None else weight
        stops_early = len(X) > _EARLY_STOPPING_ROWS if self.early_stopping == "auto" else self.early_stopping
        if stops_early:
            strata = y if np.bincount(y).min() > 1 else None
            X, held, y, held_y, weight, held_weight = train_test_split(
                X, y, weight, test_size=self.validation_fraction, stratify=strata, random_state=seed
            )
        n_outputs = self._n_outputs()
        shares = np.bincount(y, weight, minlength=max(2, n_outputs)) / weight.sum()
        prior = np.log(np.maximum(shares, _LEAST_SHARE))
        self.baseline_ = prior - prior.mean() if n_outputs > 1 else prior[1:] - prior[0]
        bins, first, merged = merge_equal_rows(bin_columns(X, int(self.max_bins)), y, weight)
        y, weight = y[first], weight[first]
        rules = self._rules(*X.shape)
        work = workspace(bins, rules, 1, seed)
        scores = np.tile(self.baseline_, (len(y), 1))
        work.stats[:, COUNT] = np.bincount(merged)
        self._column_gain = work.column_gain  # every round adds to it

        def boost(rounds: int) -> Nodes:
            nodes = allocate(rounds * n_outputs, rules.max_leaves, 1)
            grow_boosted(bins, rules, work, y, weight, scores, np.empty_like(scores), nodes)
            return nodes

        if not stops_early:
            self.n_iter_ = self._n_rounds()
            return join([boost(self.n_iter_)])
        rounds: list[Nodes] = []
        held_scores, losses = np.tile(self.baseline_, (len(held), 1)), []
        while True:
            losses.append(_log_loss(held_scores, held_y, held_weight))
            earlier, *recent = losses[-self.n_iter_no_change - 1 :]
            stalled = len(recent) == self.n_iter_no_change and min(recent) >= earlier - self.tol
            if stalled or len(rounds) == self.max_iter:
                self.n_iter_ = len(rounds)
                return join(rounds)
            rounds.append(boost(1))
            held_scores += leaf_sums(rounds[-1], held, n_outputs)

    def _to_proba(self, sums: Array) -> Array:
        scores = sums + self.baseline_
        if len(self.classes_) == 2:
            return np.column_stack([expit(-scores), expit(scores)])
        return softmax(scores, axis=1)


def _log_loss(scores: Array, y: Array, weight: Array) -> float:
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    of_true_class = log_softmax(scores, axis=1)[np.arange(len(y)), y]
    return -float(np.average(of_true_class, weights=weight))
