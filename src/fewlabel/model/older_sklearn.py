"""The migration of learners that scikit-learn saved before its version 1.10, which cannot open them itself.

Each step leaves a newer learner as it is.
"""

import io
from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array
from fewlabel.model.objects import objects_in
from fewlabel.model.skops_files import Files, Node

_NO_CATEGORIES = -1  # a numeric column's number of categories
_LEAF, _NUMERIC_SPLIT = -1, 0  # kinds of node


def with_current_tree(node: Node, files: Files) -> Node:
    """Trees can now split on categories. Tell an older one that all its columns and splits are numeric."""
    if node.get("__loader__") != "TreeNode":
        return node
    arguments = node["__reduce__"]["args"]["content"]
    if len(arguments) > 3:
        return node
    n_columns = int(arguments[0]["content"])
    arguments.append(_added(files, np.full(n_columns, _NO_CATEGORIES, np.intp)))
    state = node["content"]["content"]
    old = np.load(io.BytesIO(files[state["nodes"]["file"]]), allow_pickle=False)
    state["nodes"] = _added(files, _current_nodes(old))
    return node


def _current_nodes(old: Any) -> Array:
    from sklearn.tree._tree import NODE_DTYPE

    nodes = np.zeros(len(old), NODE_DTYPE)
    for field in old.dtype.names:
        nodes[field] = old[field]
    nodes["split_kind"] = np.where(old["left_child"] < 0, _LEAF, _NUMERIC_SPLIT)
    return nodes


def _added(files: Files, array: Array) -> Node:
    name, buffer = f"migrated-{len(files)}.npy", io.BytesIO()
    np.save(buffer, array)
    files[name] = buffer.getvalue()
    return {"__class__": "ndarray", "__module__": "numpy", "__loader__": "NdArrayNode", "type": "numpy", "file": name}


def add_new_attributes(loaded: object) -> None:
    """Give each estimator in `loaded` what scikit-learn now expects of it, with values that change nothing."""
    from sklearn.preprocessing import SplineTransformer
    from sklearn.tree import BaseDecisionTree

    for estimator in objects_in(loaded):
        if not isinstance(estimator, BaseEstimator):
            continue
        added = _default_parameters(type(estimator))
        if isinstance(estimator, BaseDecisionTree) and hasattr(estimator, "tree_"):
            added["is_categorical_"] = None
        if isinstance(estimator, SplineTransformer) and hasattr(estimator, "bsplines_"):
            added["_unique_knot_mask"] = np.zeros(estimator.n_features_in_, bool)
        for name, value in added.items():
            if not hasattr(estimator, name):
                setattr(estimator, name, value)


def _default_parameters(kind: type) -> dict[str, object]:
    if not kind.__module__.startswith("sklearn."):
        return {}
    parameters = signature(kind).parameters.values()
    return {one.name: one.default for one in parameters if one.default is not Parameter.empty}
