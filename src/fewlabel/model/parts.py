"""A fitted recipe as a description of how to predict, and back.

A description is a dict of plain values, arrays and further descriptions. Its "kind" and its keys are the stored
format, so they never change; the classes and attributes that they stand for may. What is not listed is not stored.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.data.encoding import Encoder
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Blend, Forest, Linear, Shaper
from fewlabel.methods.member import Member
from fewlabel.methods.network import Network
from fewlabel.methods.sslearn_peer import PeerMember
from fewlabel.model.objects import objects_in, with_replaced
from fewlabel.recipe.classifier import FewLabelClassifier
from fewlabel.recipe.decision import Decision
from fewlabel.recipe.thresholds import GroupThresholds
from fewlabel.trees import DecisionTree, GradientBoosting, RandomForest, XGBFast
from fewlabel.trees.base import TreeLearner
from fewlabel.trees.nodes import checked

type Description = dict[str, Any]

NODE_ARRAYS = ("feature", "threshold", "missing_left", "left", "value", "roots")
_STAND_IN = "stored part"  # the one key of a dict that stands for a part of ours inside another library's learner
_ROW_RECORDS = ("rounds_", "transduction_", "labeled_iter_", "_sample_weight")  # which row got which label or weight


class StoredMethod(SelfLabelled):
    """Any self-labelled method after it was stored: its members, and how they vote."""


def describe_recipe(classifier: FewLabelClassifier) -> Description:
    encoder, decision = classifier.encoder_, classifier.decision_
    return {
        "classes": classifier.classes_,
        "columns": list(classifier.feature_names_in_),
        "fill": encoder.fill_,
        "scale": encoder.scale_,
        "levels": encoder.levels_,
        "marks_blanks": encoder.flagged_,
        "source_column": encoder.source_,
        "typical_row": classifier.typical_,
        "method": describe(classifier.method_),
        "positive": decision.positive,
        "class_weights": decision.class_weights,
        "shift": decision.shift,
        "threshold": decision.threshold,
        "group_thresholds": None if classifier.fairness_ is None else classifier.fairness_.thresholds_,
        "calibrator": describe(classifier.calibrator_),
    }


def restore_recipe(saved: Description) -> FewLabelClassifier:
    encoder = _fitted(
        Encoder(),
        fill_=saved["fill"],
        scale_=saved["scale"],
        levels_=saved["levels"],
        flagged_=saved["marks_blanks"],
        source_=saved["source_column"],
    )
    thresholds = saved["group_thresholds"]
    return _fitted(
        FewLabelClassifier(),
        classes_=saved["classes"],
        feature_names_in_=np.array(saved["columns"], dtype=object),
        n_features_in_=len(saved["columns"]),
        group_columns_=[],
        encoder_=encoder,
        typical_=saved["typical_row"],
        method_=restore(saved["method"]),
        decision_=Decision(saved["positive"], saved["class_weights"], saved["shift"], saved["threshold"]),
        fairness_=None if thresholds is None else _fitted(GroupThresholds(), thresholds_=thresholds, columns_=[None]),
        calibrator_=restore(saved["calibrator"]),
    )


def describe(part: Any) -> Description | None:
    """The description of a fitted method, or of anything inside one."""
    if part is None:
        return None
    if describer := _describer(part):
        return describer(part)
    return describe_learner(part, lambda inner: _describer(inner) is not None, describe)


def restore(saved: Description | None) -> Any:
    return None if saved is None else _RESTORERS[saved["kind"]](saved)


def _describer(part: object) -> Callable[[Any], Description] | None:
    """None for an object that brings its own code for predicting."""
    if isinstance(part, SelfLabelled):
        kind = type(part)
        hooks = ("predict_proba", "_combine", "_validate")
        predicts_as_ours = all(getattr(kind, hook) is getattr(SelfLabelled, hook) for hook in hooks)
        return _describe_committee if predicts_as_ours else None
    return _DESCRIBERS.get(type(part))


def _fitted(estimator: Any, **attributes: object) -> Any:
    vars(estimator).update(attributes)
    return estimator


def _describe_committee(method: SelfLabelled) -> Description:
    if not hasattr(method, "members_"):
        return {"kind": "template"}
    return {
        "kind": "committee",
        "classes": method.classes_,
        "n_columns": method.n_features_in_,
        "members": [describe(member) for member in method.members_],
        "voting": method.voting,
        "member_weights": method.weights_ if method.voting == "democratic" else None,
        "class_order": method.member_column_,
    }


def _restore_committee(saved: Description) -> StoredMethod:
    return _fitted(
        StoredMethod(),
        classes_=saved["classes"],
        n_features_in_=saved["n_columns"],
        members_=[restore(member) for member in saved["members"]],
        voting=saved["voting"],
        weights_=saved["member_weights"],
        member_column_=saved["class_order"],
    )


def _describe_member(member: Member) -> Description:
    return {
        "kind": "member",
        "learner": describe(member.estimator),
        "classes": member.classes,
        "n_classes": member.n_classes,
        "columns": member.columns,
        "needs_two_rows": isinstance(member, PeerMember),
    }


def _restore_member(saved: Description) -> Member:
    kind = PeerMember if saved["needs_two_rows"] else Member
    return kind(restore(saved["learner"]), saved["classes"], saved["n_classes"], saved["columns"])


def _describe_trees(trees: TreeLearner) -> Description:
    if not hasattr(trees, "nodes_"):
        return {"kind": "template"}
    return {
        "kind": "trees",
        "classes": trees.classes_,
        "n_columns": trees.n_features_in_,
        "baseline": getattr(trees, "baseline_", None),  # with it the leaves are added up, and without it averaged
        **{name: getattr(trees.nodes_, name) for name in NODE_ARRAYS},
    }


def _restore_trees(saved: Description) -> TreeLearner:
    classes, n_columns, boosted = saved["classes"], saved["n_columns"], saved["baseline"] is not None
    if len(classes) == 0:
        raise ValueError("Malformed saved trees: there are no classes.")
    nodes = checked(tuple(saved[name] for name in NODE_ARRAYS), n_columns, 1 if boosted else len(classes))
    trees = _fitted(GradientBoosting(), baseline_=saved["baseline"]) if boosted else RandomForest()
    return _fitted(trees, classes_=classes, n_features_in_=n_columns, nodes_=nodes)


def _describe_shaper(shaper: Shaper) -> Description:
    return {
        "centre": shaper.centre_,
        "scale": shaper.scale_,
        "ranked_columns": shaper.measured_,
        "knots": shaper.knots_,
        "ranks": shaper.ranks_,
    }


def _describe_blend(blend: Blend) -> Description:
    return {
        "kind": "blend",
        **_describe_shaper(blend.shaper),
        "linear_terms": blend.linear.terms_,
        "forest_columns": blend.forest.columns_,
        "forest_axes": blend.forest.axes_,
        "forest": describe(blend.forest.trees_),
        "forest_share": blend.forest_share,
        "sharpness": blend.sharpness,
        "offsets": blend.offsets,
    }


def _restore_shaper(saved: Description) -> Shaper:
    return _fitted(
        Shaper(),
        centre_=saved["centre"],
        scale_=saved["scale"],
        measured_=saved["ranked_columns"],
        knots_=saved["knots"],
        ranks_=saved["ranks"],
    )


def _restore_blend(saved: Description) -> Blend:
    shaper = _restore_shaper(saved)
    linear = _fitted(Linear(), terms_=saved["linear_terms"])
    trees = restore(saved["forest"])
    forest = _fitted(Forest(), columns_=saved["forest_columns"], axes_=saved["forest_axes"], trees_=trees)
    return Blend(shaper, linear, forest, saved["forest_share"], saved["sharpness"], saved["offsets"])


def describe_learner(
    learner: object, is_ours: Callable[[Any], bool], describe_ours: Callable[[Any], Description | None]
) -> Description:
    """Another library's object, or a user's. Our parts inside it, such as sslearn's trees, are taken out."""
    ours = [inner for inner in objects_in(learner, stop_at=is_ours) if is_ours(inner)]
    bare = with_replaced(learner, [(inner, {_STAND_IN: place}) for place, inner in enumerate(ours)])
    for inner in objects_in(bare):
        if isinstance(inner, BaseEstimator):
            vars(inner).update({name: None for name in _ROW_RECORDS if name in vars(inner)})
    return {"kind": "learner", "object": bare, "parts": [describe_ours(inner) for inner in ours]}


def _restore_learner(saved: Description) -> object:
    if not saved["parts"]:
        return saved["object"]
    parts = [restore(part) for part in saved["parts"]]
    stand_ins = [inner for inner in objects_in(saved["object"]) if isinstance(inner, dict) and _STAND_IN in inner]
    return with_replaced(saved["object"], [(inner, parts[inner[_STAND_IN]]) for inner in stand_ins])


_DESCRIBERS: dict[type, Callable[[Any], Description]] = {
    Member: _describe_member,
    PeerMember: _describe_member,
    DecisionTree: _describe_trees,
    RandomForest: _describe_trees,
    GradientBoosting: _describe_trees,
    XGBFast: _describe_trees,
    Blend: _describe_blend,
    Network: lambda network: {"kind": "network", **_describe_shaper(network.shaper), "weights": network.weights},
    Linear: lambda linear: {"kind": "linear", "terms": linear.terms_},
}
_RESTORERS: dict[str, Callable[[Description], object]] = {
    "committee": _restore_committee,
    "member": _restore_member,
    "trees": _restore_trees,
    "blend": _restore_blend,
    "linear": lambda saved: _fitted(Linear(), terms_=saved["terms"]),
    "network": lambda saved: Network(_restore_shaper(saved), saved["weights"]),
    "learner": _restore_learner,
    # An unfitted part that a learner copied its members from. Predicting only asks if it has `predict_proba`.
    "template": lambda _: DecisionTree(),
}
