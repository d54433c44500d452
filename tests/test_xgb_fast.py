"""XGBFast beside XGBoost itself."""

import numpy as np
import pytest
from helpers import QUICK, stored
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

from fewlabel.trees import XGBFast


def rows(n_rows, n_classes, seed, blanks=0.0):
    """Few values a column, and weights at which no two splits tie."""
    random = np.random.default_rng(seed)
    X = random.integers(0, 12, (n_rows, 4)) / 10
    risk = X @ [3, -2, 1, 0] + random.normal(0, 1, n_rows)
    y = np.searchsorted(np.quantile(risk, np.linspace(0.2, 1, n_classes + 1)[1:-1]), risk)
    return np.where(random.random(X.shape) < blanks, np.nan, X), y, random.uniform(0.5, 1.5, n_rows)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("n_rows", "blanks", "settings"),
    [
        (6, 0, {}),
        (30, 0, {}),
        (400, 0, {}),
        (400, 0.1, {}),
        (400, 0, {"n_estimators": 20, "learning_rate": 0.1, "max_depth": 3, "min_child_weight": 5, "reg_lambda": 4}),
    ],
)
def test_the_probabilities_are_xgboosts(n_classes, n_rows, blanks, settings):
    X, y, weight = rows(n_rows, n_classes, 0, blanks)
    ours = XGBFast(**settings).fit(X, y, sample_weight=weight)
    theirs = XGBClassifier(n_jobs=1, **settings).fit(X, y, sample_weight=weight)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-5)


def test_new_values_and_blanks_go_the_same_way():
    X, y, weight = rows(3000, 2, 1)
    new = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X + 0.07)
    ours, theirs = (kind(max_depth=2).fit(X, y, sample_weight=weight) for kind in (XGBFast, XGBClassifier))
    np.testing.assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), atol=1e-5)


def test_estimator_checks():
    exempt = {"check_sample_weight_equivalence_on_dense_data": "float32 rounding settles its tied splits"}
    results = check_estimator(XGBFast(n_estimators=10), expected_failed_checks=exempt, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_it_is_a_classifier_of_runs_and_refuses_other_parameters(cli):
    assert "Unknown setting of the classifier 'subsample'" in cli(
        "train", *QUICK, "method=rasco", "classifier=xgb_fast", "+classifier.subsample=0.5", fails=True
    )
    cli("train", *QUICK, "method=rasco", "classifier=xgb_fast", "method.n_estimators=3")
    assert "model.uri" in stored()[0].tags
