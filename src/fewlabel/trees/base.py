"""What the three learners share: validation, prediction and safe loading."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fewlabel import params
from fewlabel.arrays import Array, Seed
from fewlabel.trees.nodes import Nodes, checked
from fewlabel.trees.predictor import Ranked, leaf_sums, rank_columns, ranked_leaf_sums

type ClassWeight = dict[Any, float] | str | None  # a weight for each class, or "balanced"

_SEED_LIMIT = 2**31 - 1  # drawn seeds stay below this, so that they fit in 32 signed bits


class TreeLearner(ClassifierMixin, BaseEstimator):
    """A subclass grows `nodes_` and turns the sums of their leaves into probabilities.

    `prepare`, `fit_checked` and `proba_checked` let a caller that refits many times validate and rank
    its rows once. They give the same results as `fit` and `predict_proba`.
    """

    class_weight: ClassWeight
    random_state: Seed
    max_depth: int | None
    max_leaf_nodes: int | None
    nodes_: Nodes
    _column_gain: Array  # set by `_grow`; predicting does not need it

    def check_parameters(self) -> None:
        """Raise a `ValueError` for a setting that is out of range. `fit` calls this first."""
        params.whole("max_depth", self.max_depth, 1, optional=True)
        params.whole("max_leaf_nodes", self.max_leaf_nodes, 2, optional=True)
        if not isinstance(self.class_weight, dict):
            params.one_of("class_weight", self.class_weight, None, "balanced")

    def _grow(self, X: Array, y: Array, weight: Array | None, seed: int) -> Nodes:
        raise NotImplementedError

    def _n_outputs(self) -> int:
        return len(self.classes_)

    def _n_leaf_values(self) -> int:
        return len(self.classes_)

    def _to_proba(self, sums: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: ArrayLike | pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_columns)
            Dense numbers. NaN marks a missing value.
        y : array-like of shape (n_rows,)
            The classes. Every row is labelled: -1 is a class like any other.
        sample_weight : array-like of shape (n_rows,), optional
            A row with the weight 0 is left out.

        Returns
        -------
        self
        """
        self.check_parameters()
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        weight = None
        if sample_weight is not None:
            weight = check_array(sample_weight, ensure_2d=False, dtype=np.float64, copy=True)
            check_consistent_length(X, weight)
            if weight.ndim != 1 or (weight < 0).any() or not weight.any():
                raise ValueError("sample_weight must have one weight a row, none negative and not all zero.")
        classes, codes = np.unique(y, return_inverse=True)
        return self.fit_checked(X, codes, classes, weight)

    def fit_checked(self, X: Array, codes: Array, classes: Array, weight: Array | None) -> Self:
        """Fit on float64 rows whose labels are `classes[codes]`."""
        self.classes_, self.n_features_in_ = classes, X.shape[1]
        if self.class_weight is not None:
            by_class = compute_sample_weight(self.class_weight, classes[codes])
            weight = by_class if weight is None else weight * by_class
        if weight is not None and not weight.all():
            X, codes, weight = X[weight > 0], codes[weight > 0], weight[weight > 0]
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(_SEED_LIMIT)
        self.nodes_ = self._grow(X, codes.astype(np.uint32), weight, int(seed))
        return self

    prepare = staticmethod(rank_columns)

    @property
    def n_trees(self) -> int:
        """The number of trees that were grown."""
        return len(self.nodes_.roots) - 1

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of what the splits gained. They sum to 1, or are all 0 if no split gained anything."""
        check_is_fitted(self)
        if not hasattr(self, "_column_gain"):
            raise AttributeError("These trees were stored without feature_importances_. Fit them again to get it.")
        total = self._column_gain.sum()
        return self._column_gain / total if total > 0 else np.zeros(self.n_features_in_)

    def proba_checked(self, rows: Array | Ranked, columns: Array | None = None) -> Array:
        """Probabilities for float64 rows, or for prepared ones of which the fit saw `columns`."""
        if isinstance(rows, Ranked):
            columns = np.arange(self.n_features_in_) if columns is None else columns
            return self._to_proba(ranked_leaf_sums(self.nodes_, rows, columns, self._n_outputs()))
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(f"The trees were grown on {self.n_features_in_} columns, got {rows.shape[1]}.")
        return self._to_proba(leaf_sums(self.nodes_, rows, self._n_outputs()))

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's probability of each class, with the columns in the order of `classes_`."""
        # For one tree, scikit-learn's checks take longer than predicting. A plain array needs none of them.
        if type(X) is np.ndarray and self._needs_no_checks(X):
            return self.proba_checked(X)
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        return self.proba_checked(rows)

    def _needs_no_checks(self, X: Array) -> bool:
        if X.dtype != np.float64 or X.ndim != 2 or len(X) == 0:
            return False
        fitted = vars(self)
        return X.shape[1] == fitted.get("n_features_in_") and "feature_names_in_" not in fitted

    def predict(self, X: ArrayLike | pd.DataFrame) -> Array:
        """Each row's likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "nodes_" in state:
            state["nodes_"] = tuple(state["nodes_"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "nodes_" in state:
            if self._n_outputs() < 1:
                raise ValueError("Malformed saved trees: there are no classes.")
            self.nodes_ = checked(state["nodes_"], self.n_features_in_, self._n_leaf_values())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
