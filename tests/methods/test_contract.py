"""What every method promises."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

import fewlabel as fl
from fewlabel.trees import DecisionTree, RandomForest

TEN = [
    fl.SelfTraining(),
    fl.Setred(max_iterations=5),
    fl.CoTraining(max_iterations=5),
    fl.CoBC(n_estimators=4, max_iterations=3),
    fl.DemocraticCoLearning(),
    fl.Rasco(n_estimators=8, max_iterations=3),
    fl.RelRasco(n_estimators=8, max_iterations=3),
    fl.CoForest(),
    fl.TriTraining(),
    fl.DeTriTraining(),
]
each_of_ten = pytest.mark.parametrize("method", TEN, ids=lambda method: type(method).__name__)
ALL = [
    *TEN,
    fl.MeanTeacher(steps=60),
    fl.FixMatch(steps=60),
    fl.AutoSSL(),
    fl.Supervised(),
    fl.FewLabelClassifier(fl.TriTraining()),
    fl.FewLabelClassifier(),
]
each = pytest.mark.parametrize("method", ALL, ids=lambda method: type(method).__name__)


def data(classes=2, labelled=30, features=6):
    X, y = make_classification(200, 6, n_informative=4, n_classes=classes, random_state=0)
    return X[:, :features], np.where(np.arange(200) < labelled, y, -1)


def fitted(method, X, y, seed=0, **settings):
    return clone(method).set_params(random_state=seed, **settings).fit(X, y)


@each
def test_estimator_checks(method):
    exempt = {"check_classifiers_classes": "it uses -1 as a class, and -1 marks an unlabelled row"}
    results = check_estimator(method, expected_failed_checks=exempt, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@each
def test_the_seed_decides_the_model(method):
    X, y = data()
    base = {"estimator": RandomForest(3)} if "estimator" in method.get_params() else {}
    first, again, other = (fitted(method, X, y, seed, **base).predict_proba(X) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@each
@pytest.mark.parametrize("names", [["z", "a", "m"], [9, 5, 7]])
def test_renaming_the_classes_changes_only_the_names(method, names):
    X, y = data(3)
    renamed = np.array([*names, None], dtype=object)
    plain, named = fitted(method, X, y), fitted(method, X, renamed[y])
    assert list(named.classes_) == sorted(names)
    assert list(named.predict(X)) == list(renamed[plain.predict(X)])
    np.testing.assert_allclose(named.predict_proba(X), plain.predict_proba(X)[:, np.argsort(names)], atol=1e-9)


@each
def test_frames_and_arrays_agree(method):
    X, y = data()
    frame = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(200)[::-1])
    from_frame = fitted(method, frame, pd.Series(y, frame.index).replace(-1, np.nan))
    np.testing.assert_array_equal(from_frame.predict_proba(frame), fitted(method, X, y).predict_proba(X))


def _one_label_a_class():
    X, y = data(3, 200)
    return X, np.where(np.isin(np.arange(200), np.unique(y, return_index=True)[1]), y, -1)


def _a_class_with_one_label():
    X, y = data()
    y[-1] = 2
    return X, y


CASES = {
    "one label a class": _one_label_a_class(),
    "a class with one label": _a_class_with_one_label(),
    "no unlabelled rows": data(labelled=200),
    "one unlabelled row": data(labelled=199),
    "one feature": data(features=1),
    "three classes": data(3),
    "constant features": (np.ones((200, 3)), data()[1]),
}


@each
@pytest.mark.parametrize("case", CASES)
def test_probabilities_on_awkward_data(method, case):
    X, y = CASES[case]
    model = fitted(method, X, y)
    proba = model.predict_proba(X)
    assert proba.shape == (200, y.max() + 1)
    assert (proba >= 0).all()
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert list(model.predict(X[:1])) == list(model.predict(X)[:1])


@each
def test_wrong_input_is_refused(method):
    X, y = data()
    with pytest.raises(ValueError, match="features"):
        fitted(method, X, y).predict(np.hstack([X, X[:, :1]]))
    with pytest.raises(ValueError, match="one class"):
        fitted(method, X, np.minimum(y, 0))
    with pytest.raises(ValueError, match="no labelled row"):
        fitted(method, X, [None] * 200)


@each_of_ten
@pytest.mark.parametrize(
    "base",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        StackingClassifier([("nb", GaussianNB())], cv=2),
        XGBClassifier(n_estimators=3, n_jobs=1),
    ],
    ids=["pipeline", "stack", "xgboost"],
)
def test_any_base_learner(method, base):
    X, truth = make_blobs(120, 4, centers=2, random_state=0)
    y = np.where(np.arange(120) < 40, truth + 1, -1)  # XGBoost alone refuses the labels 1 and 2
    assert fitted(method, X, y, estimator=base).score(X, truth + 1) > 0.9


@pytest.mark.parametrize("method", [fl.SelfTraining(), fl.Setred(max_iterations=2), fl.DeTriTraining()])
def test_a_pipeline_gets_named_columns_and_text(method):
    X, y = data()
    frame = pd.DataFrame({"grade": X[:, 0], "group": np.where(X[:, 1] > 0, "a", "b")})
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["group"]), remainder="passthrough")
    assert fitted(method, frame, y, estimator=make_pipeline(encode, LogisticRegression())).predict(frame).shape == (
        200,
    )


@each_of_ten
def test_missing_values_reach_a_base_that_takes_them(method):
    X, y = data()
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    trees = {"estimators": [RandomForest(3)] * 3} if "estimators" in method.get_params() else {}
    assert np.isfinite(fitted(method, X, y, estimator=RandomForest(3), **trees).predict_proba(X)).all()


@each_of_ten
def test_unlabelled_rows_help_where_they_should(method):
    """Two round clusters and few labels: the pool shows where the clusters are."""
    method, gains, added = type(method)(), [], 0
    # Democratic has naive Bayes already. Tri-Training starts from bootstraps, which 12 rows cannot spare.
    base = DecisionTree(random_state=0) if isinstance(method, fl.DemocraticCoLearning) else GaussianNB()
    n = 30 if type(method) is fl.TriTraining else 12
    for seed in range(8):
        random = np.random.default_rng(seed)
        truth = np.arange(700) % 2
        X = random.normal(size=(700, 16)) + truth[:, None]
        y = np.where(np.arange(400) < n, truth[:400], -1)
        model = fitted(method, X[:400], y, seed, estimator=base)
        gains.append(model.score(X[400:], truth[400:]) - clone(base).fit(X[:n], y[:n]).score(X[400:], truth[400:]))
        added += sum(len(batch.rows) for batch in model.rounds_)
    assert added > 0
    assert np.mean(gains) > 0.01
