"""The Gini tree, and the random forest of them."""

import math
from collections.abc import Iterator

import numpy as np

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.trees.base import ClassWeight, TreeLearner
from fewlabel.trees.binning import bin_columns, merge_equal_rows
from fewlabel.trees.grower import Rules, grow_forest, workspace
from fewlabel.trees.nodes import Nodes, allocate, join

_WEIGHTS_AT_ONCE = 250_000  # trees times rows that a forest grows in one call, which bounds its scratch memory
_LEAST_WEIGHT = 1e-300  # above 0, so that no side of a split is without weight


class DecisionTree(TreeLearner):
    """A compiled decision tree, with the parameters of scikit-learn's `DecisionTreeClassifier`.

    A column with more than 255 distinct values is cut into 255 bins. Missing values (NaN) are allowed, and sparse
    input is not.

    Parameters
    ----------
    criterion : {"gini"}, default="gini"
        The impurity. No other is supported.
    max_depth : int, default=None
        The most splits from the root to a leaf.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : int, float, "sqrt", "log2" or None, default=None
        The columns that each split tries: a number, a share, a function of their number, or all.
    max_leaf_nodes : int, default=None
        The most leaves. The splits that gain most are made first.
    class_weight : dict or "balanced", default=None
        A weight for each class. "balanced" gives every class the same total weight.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    feature_importances_ : ndarray
        Each column's share of the decrease in Gini impurity. They sum to 1, or are all 0 if no split gained
        anything.
    nodes_ : Nodes
        The splits and leaves, as flat arrays.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.trees import DecisionTree
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = np.where(X[:, 1] > 0, "pass", "fail")  # only the middle column matters
    >>> model = DecisionTree(random_state=0).fit(X, y)
    >>> model.predict([[0, 2, 0], [0, -2, 0]]).tolist()
    ['pass', 'fail']
    >>> model.feature_importances_
    array([0., 1., 0.])
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
    ) -> None:
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.class_weight = class_weight
        self.random_state = random_state

    def check_parameters(self) -> None:
        super().check_parameters()
        params.one_of("criterion", self.criterion, "gini")
        params.between("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        for name, least in (("min_samples_split", 2), ("min_samples_leaf", 1), ("max_features", 1)):
            value = getattr(self, name)
            if name == "max_features" and (value is None or isinstance(value, str)):
                params.one_of(name, value, None, "sqrt", "log2")
            elif isinstance(value, float):
                params.between(name, value, 0, 1, above=True)
            else:
                params.whole(name, value, least)

    def _columns_a_split(self, n_columns: int) -> int:
        wanted: float
        if self.max_features is None:
            wanted = n_columns
        elif isinstance(self.max_features, str):
            wanted = math.sqrt(n_columns) if self.max_features == "sqrt" else math.log2(n_columns)
        elif isinstance(self.max_features, float):
            wanted = self.max_features * n_columns
        else:
            wanted = self.max_features
        return min(max(1, int(wanted)), n_columns)

    def _rules(self, n_rows: int, n_columns: int) -> Rules:
        def rows(value: float) -> int:
            return math.ceil(value * n_rows) if isinstance(value, float) else int(value)

        min_leaf = rows(self.min_samples_leaf)
        return Rules(
            boosting=False,
            max_depth=int(self.max_depth or n_rows),
            max_leaves=int(max(1, min(self.max_leaf_nodes or n_rows, n_rows // min_leaf))),
            best_first=self.max_leaf_nodes is not None,
            max_features=self._columns_a_split(n_columns),
            min_split=max(rows(self.min_samples_split), 2 * min_leaf),
            min_leaf=min_leaf,
            min_weight=max(self.min_weight_fraction_leaf * n_rows, _LEAST_WEIGHT),  # weights have a mean of 1
            l2=0.0,
            shrinkage=1.0,
        )

    def _tree_weights(self, n_rows: int, weight: Array | None, seed: int) -> Iterator[Array]:
        """Each tree's weight for each row, a few trees at a time."""
        yield np.ones((1, n_rows)) if weight is None else weight[None] / weight.mean()

    def _grow(self, X: Array, y: Array, weight: Array | None, seed: int) -> Nodes:
        bins, _, merged = merge_equal_rows(bin_columns(X))
        rules = self._rules(*X.shape)
        work = workspace(bins, rules, len(self.classes_), seed)
        parts = []
        for weights in self._tree_weights(len(X), weight, seed):
            nodes = allocate(len(weights), rules.max_leaves, len(self.classes_))
            grow_forest(bins, rules, work, merged, y, weights, nodes)
            parts.append(join([nodes]))
        self._column_gain = work.forest_gain
        return join(parts) if len(parts) > 1 else parts[0]

    def _to_proba(self, sums: Array) -> Array:
        return sums / self.n_trees


class RandomForest(DecisionTree):
    """A compiled random forest, with the parameters of scikit-learn's `RandomForestClassifier`.

    A column with more than 255 distinct values is cut into 255 bins. Missing values (NaN) are allowed, and sparse
    input is not.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    criterion : {"gini"}, default="gini"
        The impurity. No other is supported.
    max_depth : int, default=None
        The most splits from the root to a leaf.
    min_samples_split : int or float, default=2
        The fewest rows in a node that is split. A float is a share of all rows.
    min_samples_leaf : int or float, default=1
        The fewest rows in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float, default=0.0
        The least share of the total weight in a leaf.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        The columns that each split tries: a number, a share, a function of their number, or all.
    max_leaf_nodes : int, default=None
        The most leaves. The splits that gain most are made first.
    bootstrap : bool, default=True
        Grow each tree on rows drawn with replacement. If False, on all rows.
    max_samples : int, default=None
        The most rows that are drawn for a tree. By default, as many as there are.
    class_weight : dict or "balanced", default=None
        A weight for each class. "balanced" gives every class the same total weight.
    random_state : int, RandomState or None, default=None
        The same integer gives the same model.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    feature_importances_ : ndarray
        Each column's share of a tree's decrease in Gini impurity, averaged over the trees. They sum to 1, or are
        all 0 if no split gained anything.
    nodes_ : Nodes
        The splits and leaves, as flat arrays.

    References
    ----------
    Breiman (2001). Random forests.

    Examples
    --------
    >>> import numpy as np
    >>> from fewlabel.trees import RandomForest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> y = np.where(X[:, 1] > 0, "pass", "fail")  # only the middle column matters
    >>> model = RandomForest(random_state=0).fit(X, y)
    >>> model.predict([[0, 2, 0], [0, -2, 0]]).tolist()
    ['pass', 'fail']
    >>> int(model.feature_importances_.argmax())
    1
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        max_samples: int | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            criterion=criterion,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            max_leaf_nodes=max_leaf_nodes,
            class_weight=class_weight,
            random_state=random_state,
        )
        self.n_estimators = n_estimators
        self.bootstrap = bootstrap
        self.max_samples = max_samples

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("n_estimators", self.n_estimators, 1)
        params.one_of("bootstrap", self.bootstrap, True, False)
        params.whole("max_samples", self.max_samples, 1, optional=True)
        if self.max_samples and not self.bootstrap:
            raise ValueError("max_samples needs bootstrap=True.")

    def _tree_weights(self, n_rows: int, weight: Array | None, seed: int) -> Iterator[Array]:
        random = np.random.default_rng(seed)
        trees_at_once = max(1, _WEIGHTS_AT_ONCE // n_rows)
        for first in range(0, self.n_estimators, trees_at_once):
            n_trees = min(trees_at_once, self.n_estimators - first)
            if not self.bootstrap:
                yield next(super()._tree_weights(n_rows, weight, seed)).repeat(n_trees, axis=0)
                continue
            chances = None if weight is None else weight / weight.sum()
            drawn = random.choice(n_rows, (n_trees, min(n_rows, self.max_samples or n_rows)), p=chances)
            drawn += np.arange(n_trees)[:, None] * n_rows  # a range for each tree, so that one count serves all
            times_drawn = np.bincount(drawn.ravel(), minlength=n_trees * n_rows)
            yield times_drawn.reshape(n_trees, n_rows).astype(np.float64)
