"""The Gini tree, and the random forest of them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.trees.base import TreeLearner
from fewlabel.trees.binning import bin_columns, merge_equal_rows
from fewlabel.trees.grower import Rules, grow_forest, workspace
from fewlabel.trees.nodes import Nodes, allocate, join


class DecisionTree(TreeLearner):
    """`sklearn.tree.DecisionTreeClassifier` on at most 255 bins a column."""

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
        class_weight: Any = None,
        random_state: Any = None,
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

    def _rules(self, n_rows: int, n_columns: int) -> Rules:
        def rows(value: float) -> int:
            return math.ceil(value * n_rows) if isinstance(value, float) else int(value)

        named: dict[Any, float] = {None: n_columns, "sqrt": math.sqrt(n_columns), "log2": math.log2(n_columns)}
        share = isinstance(self.max_features, float)
        features = named.get(self.max_features, self.max_features) * (n_columns if share else 1)  # type: ignore
        min_leaf = rows(self.min_samples_leaf)
        return Rules(
            boosting=False,
            max_depth=int(self.max_depth or n_rows),
            max_leaves=int(max(1, min(self.max_leaf_nodes or n_rows, n_rows // min_leaf))),
            best_first=self.max_leaf_nodes is not None,
            max_features=min(max(1, int(features)), n_columns),
            min_split=max(rows(self.min_samples_split), 2 * min_leaf),
            min_leaf=min_leaf,
            min_weight=max(self.min_weight_fraction_leaf * n_rows, 1e-300),  # weights have a mean of 1
            l2=0.0,
            shrinkage=1.0,
        )

    def _tree_weights(self, n_rows: int, weight: Array | None, seed: int) -> Iterator[Array]:
        """Each tree's weight for each row, a few trees at a time."""
        yield np.ones((1, n_rows)) if weight is None else weight[None] / weight.mean()

    def _grow(self, X: Array, y: Array, weight: Array | None, seed: int) -> Nodes:
        (bins, _, merged), rules = merge_equal_rows(bin_columns(X)), self._rules(*X.shape)
        work, parts = workspace(bins, rules, len(self.classes_), seed), []
        for weights in self._tree_weights(len(X), weight, seed):
            nodes = allocate(len(weights), rules.max_leaves, len(self.classes_))
            grow_forest(bins, rules, work, merged, y, weights, nodes)
            parts.append(join([nodes]))
        self._column_gain = work.forest_gain
        return join(parts) if len(parts) > 1 else parts[0]

    def _to_proba(self, sums: Array) -> Array:
        return sums / self.n_trees


class RandomForest(DecisionTree):
    """`sklearn.ensemble.RandomForestClassifier` on at most 255 bins a column."""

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
        class_weight: Any = None,
        random_state: Any = None,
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

    def check_parameters(self) -> None:
        super().check_parameters()
        params.whole("n_estimators", self.n_estimators, 1)
        params.one_of("bootstrap", self.bootstrap, True, False)

    def _tree_weights(self, n_rows: int, weight: Array | None, seed: int) -> Iterator[Array]:
        random, step = np.random.default_rng(seed), max(1, 250_000 // n_rows)
        for first in range(0, self.n_estimators, step):
            shape = (min(step, self.n_estimators - first), n_rows)
            if not self.bootstrap:
                yield next(super()._tree_weights(n_rows, weight, seed)).repeat(shape[0], axis=0)
                continue
            drawn = random.choice(n_rows, shape, p=None if weight is None else weight / weight.sum())
            drawn += np.arange(shape[0])[:, None] * n_rows
            yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(shape).astype(np.float64)
