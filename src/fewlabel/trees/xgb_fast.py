"""XGBoost's algorithm on the compiled booster."""

import numpy as np

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.trees.binning import MAX_BINS
from fewlabel.trees.boosting import GradientBoosting
from fewlabel.trees.grower import Rules
from fewlabel.trees.nodes import Nodes


class XGBFast(GradientBoosting):
    """The algorithm and the defaults of `xgboost.XGBClassifier`, several times as fast on a few hundred rows.

    Its probabilities equal XGBoost's where columns have at most 255 values and no two splits tie. It takes only the
    parameters below; for any other, use XGBoost itself.

    Parameters
    ----------
    n_estimators : int, default=100
        The rounds. A round grows one tree for two classes, and one for each class where there are more.
    learning_rate : float, default=0.3
    max_depth : int, default=6
    min_child_weight : float, default=1.0
        The least sum of hessians in a leaf.
    reg_lambda : float, default=1.0
        The penalty on the leaves' values.
    random_state : int, RandomState or None, default=None
        It has no effect, since nothing is drawn.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    feature_importances_ : ndarray
        Each column's share of the total gain of all splits.

    References
    ----------
    Chen and Guestrin (2016). XGBoost: a scalable tree boosting system.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.trees import XGBFast
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> XGBFast().fit(X, np.where(X[:, 1] > 0, "pass", "fail")).predict([[0, 2, 0]]).tolist()
    ['pass']
    """

    class_weight, early_stopping, max_bins = None, False, MAX_BINS

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        learning_rate: float = 0.3,
        max_depth: int = 6,
        min_child_weight: float = 1.0,
        reg_lambda: float = 1.0,
        random_state: Seed = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.min_child_weight = min_child_weight
        self.reg_lambda = reg_lambda
        self.random_state = random_state

    def check_parameters(self) -> None:
        params.whole("n_estimators", self.n_estimators, 1)
        params.whole("max_depth", self.max_depth, 1)
        params.between("learning_rate", self.learning_rate, 0, np.inf, above=True)
        for name in ("min_child_weight", "reg_lambda"):
            params.between(name, getattr(self, name), 0, np.inf)

    def _n_rounds(self) -> int:
        return self.n_estimators

    def _rules(self, n_rows: int, n_columns: int) -> Rules:
        depth = int(self.max_depth or 1)
        return Rules(
            boosting=True,
            max_depth=depth,
            max_leaves=min(2**depth, n_rows),
            best_first=False,
            max_features=n_columns,
            min_split=2,
            min_leaf=1,
            min_weight=float(self.min_child_weight),
            l2=float(self.reg_lambda),
            shrinkage=float(self.learning_rate),
            as_xgboost=True,
        )

    def _grow(self, X: Array, y: Array, weight: Array | None, seed: int) -> Nodes:
        return super()._grow(X.astype(np.float32).astype(float), y, weight, seed)  # XGBoost sees only float32
