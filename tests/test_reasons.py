"""Reasons are faithful to the model, and are said in words."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from helpers import ROLES, course
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from xgboost import XGBClassifier

from fewlabel import AutoSSL, CoBC, FewLabelClassifier, Rasco, Supervised, api
from fewlabel.lists.reasons import chosen_reasons
from fewlabel.model.effects import column_effects
from fewlabel.trees import GradientBoosting, RandomForest


def fitted(method, n_columns, n_classes=2):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, n_columns))).add_prefix("c")
    risk = X.iloc[:, :10] @ np.linspace(2, 0.5, min(n_columns, 10)) + X["c0"] * X["c1"] + random.normal(size=600)
    X["c2"] = pd.qcut(X["c2"], 3, ["low", "middle", "high"]).astype(str)
    y = pd.qcut(risk, n_classes, labels=False).where(X.index < 300)
    model = FewLabelClassifier(method, random_state=0).fit(X, y)
    return model, model.encoder_.transform(X[-40:])


def by_orders(model, rows, orders, scale=np.asarray):
    """Shapley values by their definition, against the average row."""
    source, effects = model.encoder_.source_, np.zeros((len(rows), len(orders[0])))
    for order in orders:
        is_own = np.argsort(order)[source] < np.arange(len(order) + 1)[:, None]
        mixed = np.where(is_own[:, None], rows, model.typical_).reshape(-1, len(source))
        scores = model.method_.predict_proba(mixed)[:, model.decision_.positive].reshape(-1, len(rows))
        effects[:, list(order)] += np.diff(scale(scores), axis=0).T
    return effects / len(orders)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("method", [Supervised(RandomForest(20)), Rasco(n_estimators=5, max_iterations=2)])
def test_the_effects_of_trees_are_exact(method, n_classes):
    model, rows = fitted(method, 5, n_classes)
    exact = by_orders(model, rows, list(permutations(range(5))))
    assert column_effects(model, rows, model.typical_) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize(
    "learner", [LogisticRegression(), GradientBoosting(), XGBClassifier(n_jobs=1, n_estimators=20)]
)
def test_the_effects_of_a_sum_of_scores_are_exact_in_log_odds(learner):
    model, rows = fitted(Supervised(learner), 5)
    exact, ours = (
        by_orders(model, rows, list(permutations(range(5))), logit),
        column_effects(model, rows, model.typical_),
    )
    in_proportion = [effects / np.abs(effects).sum(axis=1, keepdims=True) for effects in (ours, exact)]
    assert in_proportion[0] == pytest.approx(in_proportion[1], abs=1e-3)


@pytest.mark.parametrize(
    ("method", "n_columns", "n_classes"),
    [
        (AutoSSL(), 300, 2),
        (AutoSSL(), 12, 3),
        (Supervised(LogisticRegression(alpha=10)), 12, 3),
        (Supervised(XGBClassifier(n_jobs=1, n_estimators=5)), 12, 3),
        (CoBC(RandomForest(20), max_iterations=2), 30, 2),
        (Supervised(GaussianNB()), 30, 2),
    ],
)
def test_the_top_reason_agrees_with_a_permutation_reference(method, n_columns, n_classes):
    model, rows = fitted(method, n_columns, n_classes)
    orders = [np.random.default_rng(seed).permutation(n_columns) for seed in range(10)]
    reference = by_orders(model, rows, orders + [order[::-1] for order in orders])
    ours = column_effects(model, rows, model.typical_)
    at_risk = reference.sum(axis=1) > 0
    assert (ours.argmax(axis=1) == reference.argmax(axis=1))[at_risk].mean() >= 0.8
    assert np.corrcoef(ours.ravel(), reference.ravel())[0, 1] > 0.95


def test_what_can_be_acted_on_comes_first_even_behind_three_of_background():
    effects = np.array([[5.0, 4, 3, 1], [5, 0, 0, 0.01], [-1, -1, 0, 0]])
    reasons = chosen_reasons(effects, np.array([True, True, True, False]), lambda topic, _: "abcd"[topic])
    assert reasons.tolist() == [["d", "a", "b"], ["a", None, None], ["Nothing stands out", None, None]]


def test_every_row_has_a_reason_and_related_columns_give_one():
    def with_copies(rows):
        return rows.assign(Percent=rows["Grade"] + rows.index % 3, Points=rows["Grade"] / 5 + rows.index % 2)

    model = api.register(api.train(with_copies(course()), **ROLES, folds=2), name="course")
    ranked = api.predict(model, with_copies(course(700, seed=1)))
    assert ranked["reason_1"].notna().all()
    about_marks = ranked.filter(like="reason").stack().str.match("Grade|Percent|Points")
    assert about_marks.groupby(level=0).sum().max() == 1
    alone = api.predict(model, with_copies(course(1, seed=1).assign(Grade=20, Logins=1)))
    assert "at training the mean was" in alone["reason_1"][0]
