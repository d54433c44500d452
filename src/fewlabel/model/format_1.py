"""The migration from model format 1, which was the fitted classifier of version 0.1 in one skops file.

That file names classes of ours that have since moved or changed. So each is read as a plain dict of its
attributes, and turned into a description of format 2. The names in this file are those of 0.1, and never change.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from fewlabel.model import learners
from fewlabel.model.parts import NODE_ARRAYS, Description, describe_learner
from fewlabel.model.skops_files import Files, Node, rewritten

_CLASS = "(fewlabel class)"  # the key under which a dict says what it was
_VOTING = {
    "CoTraining": "product",
    "CoForest": "majority",
    "TriTraining": "majority",
    "DemocraticCoLearning": "democratic",
}
_TREES = ("DecisionTree", "RandomForest", "GradientBoosting")
_LIBRARIES = ("scikit-learn", "skops", "sslearn", "xgboost", "xgboost-cpu")


def description(folder: Path) -> Description:
    content = rewritten((folder / "classifier.skops").read_bytes(), _as_plain_dict)
    with learners.saved_with(_library_versions(folder)):
        old = learners.load(content)
    encoder, method, fairness = old["encoder_"], old["method_"], old["fairness_"]
    attributes = method if _is_ours(method) else vars(method)
    return {
        "classes": old["classes_"],
        "columns": list(old["feature_names_in_"]),
        "fill": encoder["fill_"],
        "scale": encoder["scale_"],
        "levels": encoder["levels_"],
        "marks_blanks": encoder["flagged_"],
        "source_column": encoder["source_"],
        "typical_row": old["typical_"],
        "method": _describe(method),
        "positive": old["positive_"],
        "class_weights": attributes.get("decision_weights_", np.ones(len(old["classes_"]))),
        "shift": old["shift_"],
        "threshold": old["threshold_"],
        "group_thresholds": fairness and fairness["thresholds_"],
        "calibrator": _describe(old["referee_"]),
    }


def facts(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew each column's kind but not its range. Its outer quintiles are the nearest thing."""
    old = saved["schema"]

    def column(name: str, kind: str, edges: list[float] | None) -> dict[str, Any]:
        if kind == "category":
            return {"name": name, "kind": "category"}
        low, high = (edges[0], edges[-1]) if edges else (0.0, 0.0)
        spread = high - low
        found = {"name": name, "kind": "number", "low": low - spread if low < 0 else max(low - spread, low / 4)}
        if kind == "fraction":
            return found | {"high": 1.0}
        if kind == "percent":
            return found | {"high": max(high + spread, 100.0), "unit": "percent", "out_of": 100}
        return found | {"high": max(high + spread, 100.0)}  # it read 85% as 85 in any such column

    sensitive = [
        one | {"column": column(one["column"], "number" if one["edges"] else "category", one["edges"])}
        for one in old["sensitive"]
    ]
    columns = [column(name, kind, saved["profile"][name].get("edges")) for name, kind in old["kinds"].items()]
    unchanged = {name: old[name] for name in ("classes", "positive", "target", "id", "missing")}
    profile = {name: _with_scale(known) for name, known in saved["profile"].items()}
    return (
        saved
        | {"ranks_only": False, "starter": None, "tested": [], "profile": profile}
        | {"schema": unchanged | {"columns": columns, "sensitive": sensitive, "decimal": old["decimal"]}}
    )


def _with_scale(known: dict[str, Any]) -> dict[str, Any]:
    if "levels" in known:
        return known
    edges = known["edges"]
    has_scale = len(edges) == 4 and edges[0] > 0
    return known | {"deciles": edges, "sizes": [(edges[1] + edges[2]) / 2, edges[3]] if has_scale else []}


def _library_versions(folder: Path) -> dict[str, str]:
    requirements = folder.parents[1] / "requirements.txt"
    lines = requirements.read_text(encoding="utf-8").split() if requirements.is_file() else []
    pins = (line.partition("==") for line in lines)
    return {name: version for name, _, version in pins if name in _LIBRARIES}


def _as_plain_dict(node: Node, _: Files) -> Node:
    """A dict in place of an object of ours."""
    if node.get("__loader__") != "ObjectNode" or not node["__module__"].startswith("fewlabel."):
        return node
    text = {"__class__": "str", "__module__": "builtins"}
    attributes = node["content"]
    attributes["content"][_CLASS] = text | {"__loader__": "JsonNode", "content": json.dumps(node["__class__"])}
    attributes["key_types"]["content"].append(text | {"__loader__": "TypeNode"})
    return node | {key: value for key, value in attributes.items() if key != "__id__"}


def _is_ours(old: object) -> bool:
    return isinstance(old, dict) and _CLASS in old


def _describe(old: Any) -> Description | None:
    if old is None:
        return None
    if not _is_ours(old):
        return describe_learner(old, _is_ours, _describe)
    if old[_CLASS] in ("Member", "PeerMember"):
        return {
            "kind": "member",
            "learner": _describe(old["estimator"]),
            "classes": old["classes"],
            "n_classes": old["n_classes"],
            "columns": old["columns"],
            "needs_two_rows": old[_CLASS] == "PeerMember",
        }
    if old[_CLASS] == "Blend":
        return _describe_blend(old)
    if "classes_" not in old:
        return {"kind": "template"}
    shape = {"classes": old["classes_"], "n_columns": old["n_features_in_"]}
    if old[_CLASS] in _TREES:
        return {"kind": "trees", **shape, "baseline": old.get("baseline_"), **dict(zip(NODE_ARRAYS, old["nodes_"]))}
    return {
        "kind": "committee",
        **shape,
        "members": [_describe(member) for member in old["members_"]],
        "voting": _VOTING.get(old[_CLASS], "sum"),
        "member_weights": old.get("weights_"),
        "class_order": old["member_column_"],
    }


def _describe_blend(old: dict[str, Any]) -> Description:
    shaper, forest = old["shaper"], old["forest"]
    return {
        "kind": "blend",
        "centre": shaper["centre_"],
        "scale": shaper["scale_"],
        "ranked_columns": shaper["measured_"],
        "knots": shaper["knots_"],
        "ranks": shaper["ranks_"],
        "linear_terms": old["linear"]["terms_"],
        "forest_columns": forest["columns_"],
        "forest_axes": forest["axes_"],
        "forest": _describe(forest["trees_"]),
        **{name: old[name] for name in ("forest_share", "sharpness", "offsets")},
    }
