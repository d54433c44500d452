"""How much each column raises a row's score above that of a reference row: its Shapley value.

Trees and linear models are read directly. Any other learner is asked about mixtures of the two rows.
"""

import json
from typing import Any

import numpy as np
from scipy.special import logit, softmax
from sklearn.linear_model import LogisticRegression

from fewlabel.arrays import Array
from fewlabel.evaluation.shapley import sampled_effects
from fewlabel.methods.base import SelfLabelled
from fewlabel.methods.blend import Blend, Linear
from fewlabel.methods.member import Member
from fewlabel.recipe.classifier import FewLabelClassifier
from fewlabel.trees import DecisionTree, GradientBoosting
from fewlabel.trees.nodes import Nodes, join
from fewlabel.trees.predictor import leaf_sums
from fewlabel.trees.shapley import tree_effects

_MIXTURES = 64  # about how many a row gets, where the model cannot be read
_STEPS = (np.arange(16) + 0.5) / 16  # along the way from the reference's scores to the row's


def column_effects(classifier: FewLabelClassifier, encoded: Array, reference: Array) -> Array:
    """For encoded rows, the effect of each raw column on the score of the positive class."""
    method, positive, source = classifier.method_, classifier.decision_.positive, classifier.encoder_.source_
    members = getattr(method, "members_", []) if type(method).predict_proba is SelfLabelled.predict_proba else []
    if members and all(_is_readable(member.estimator) for member in members):
        label = method.member_column_[positive]
        effects = (_of_member(member, encoded, reference, source, label) for member in members)
        return sum(effects, np.zeros(1)) / len(members)

    def score(is_own: Array) -> Array:
        return method.predict_proba(np.where(is_own[source], encoded, reference))[:, positive]

    return sampled_effects(score, int(source.max()) + 1, _MIXTURES)


def _is_xgboost(learner: Any) -> bool:
    return type(learner).__name__ == "XGBClassifier" and learner.booster in (None, "gbtree")


def _is_readable(learner: object) -> bool:
    kinds = Blend | Linear | DecisionTree | GradientBoosting | LogisticRegression | None
    return isinstance(learner, kinds) or _is_xgboost(learner)


def _of_member(member: Member, X: Array, reference: Array, source: Array, label: int) -> Array:
    effects, learner = np.zeros((len(X), source.max() + 1)), member.estimator
    if learner is None or label not in member.classes:
        return effects
    if member.columns is not None:
        X, reference, source = X[:, member.columns], reference[member.columns], source[member.columns]
    effects[:, : source.max() + 1] = _of_learner(learner, X, reference, source, list(member.classes).index(label))
    return effects


def _of_learner(learner: Any, X: Array, reference: Array, owner: Array, label: int) -> Array:
    if isinstance(learner, Blend):
        return _of_blend(learner, X, reference, owner, label)
    if isinstance(learner, DecisionTree):
        weights = np.zeros((len(X), len(learner.classes_)))
        weights[:, label] = 1 / learner.n_trees
        return tree_effects(learner.nodes_, X, reference, owner, weights)
    if isinstance(learner, Linear | LogisticRegression):
        terms = learner.terms_ if isinstance(learner, Linear) else np.column_stack([learner.coef_, learner.intercept_])
        slopes, levels = terms[:, :-1], terms[:, -1]
        weights = _slopes_of_probability(X @ slopes.T + levels, slopes @ reference + levels, label)
        return _by_owner((X - reference) * (weights @ slopes), owner)
    nodes, baseline = _xgboost_trees(learner) if _is_xgboost(learner) else (learner.nodes_, learner.baseline_)
    scores = leaf_sums(nodes, np.vstack([reference, X]), len(baseline)) + baseline
    return tree_effects(nodes, X, reference, owner, _slopes_of_probability(scores[1:], scores[0], label))


def _slopes_of_probability(scores: Array, start: Array, label: int) -> Array:
    """How the class's probability changes with each score, on average between `start` and each row's `scores`."""
    if len(start) == 1:  # of two classes, only the second has a score
        return _slopes_of_probability(np.insert(scores, 0, 0, axis=1), np.insert(start, 0, 0), label)[:, 1:]
    slopes = np.zeros(scores.shape)
    for step in _STEPS:
        proba = softmax(start + step * (scores - start), axis=1)
        slopes += proba[:, [label]] * ((np.arange(len(start)) == label) - proba)
    return slopes / len(_STEPS)


def _by_owner(effects: Array, owner: Array) -> Array:
    totals = np.zeros((owner.max() + 1, len(effects)))
    for column, own in zip(effects.T, owner):
        totals[own] += column
    return totals.T


def _of_blend(blend: Blend, X: Array, reference: Array, owner: Array, label: int) -> Array:
    shaped, start = blend.shaper.transform(X), blend.shaper.transform(reference[None])
    forest, n_owners = blend.forest, owner.max() + 1
    owners = np.concatenate([owner[forest.columns_], n_owners + np.arange(forest.axes_.shape[1])])
    by_forest = _of_learner(forest.trees_, forest.inputs(shaped), forest.inputs(start)[0], owners, label)
    # An axis is a weighted sum of columns, which share its effect as they share its change.
    moved = (shaped - start) @ forest.axes_
    for_each_unit = np.divide(by_forest[:, n_owners:], moved, out=np.zeros(moved.shape), where=moved != 0)
    by_forest = by_forest[:, :n_owners] + _by_owner((shaped - start) * (for_each_unit @ forest.axes_.T), owner)
    by_linear = _of_learner(blend.linear, shaped, start[0], owner, label)
    return blend.forest_share * by_forest + (1 - blend.forest_share) * by_linear


def _xgboost_trees(learner: Any) -> tuple[Nodes, Array]:
    saved = json.loads(learner.get_booster().save_raw("json"))["learner"]
    trees = []
    for tree in saved["gradient_booster"]["model"]["trees"]:
        left, numbers = np.array(tree["left_children"]), np.array(tree["split_conditions"], np.float32)
        feature = np.where(left < 0, -1, tree["split_indices"]).astype(np.int32)
        # XGBoost rounds a value to float32, and sends it left if it is then below the number.
        threshold = (numbers.astype(float) + np.nextafter(numbers, np.float32(-np.inf))) / 2
        leaves, size = numbers.astype(float)[:, None], np.array([0, len(left)])
        trees.append(Nodes(feature, threshold, np.zeros(len(left), bool), left.astype(np.uint32), leaves, size))
    baseline = np.atleast_1d(json.loads(saved["learner_model_param"]["base_score"]))
    if learner.n_classes_ == 2:
        return join(trees), logit(baseline)
    return join(trees), np.broadcast_to(baseline, learner.n_classes_)
