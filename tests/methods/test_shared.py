"""Properties of the parts that the methods share."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fewlabel import AutoSSL, CoTraining, LabelSpreading, SelfTraining, Setred, Supervised
from fewlabel.data.hiding import hide_labels
from fewlabel.labels import encode_labels
from fewlabel.methods.selection import class_quota, most_confident
from fewlabel.methods.task import Task
from fewlabel.trees import RandomForest

seeded = settings(derandomize=True, deadline=None, max_examples=50)
labels = st.lists(st.integers(-1, 3), min_size=4, max_size=60).map(lambda y: np.array([0, 1, 2, 3, *y]))


def task_of(y, seed):
    X = np.random.default_rng(seed).integers(3, size=(len(y), 4)).astype(float)
    return Task(X, y, np.arange(4), np.zeros(len(y), bool), seed)


@pytest.mark.parametrize(
    "y",
    [
        ["b", None, "a"],
        ["b", float("nan"), "a"],
        ["b", -1, "a"],
        np.array(["b", "-1", "a"]),
        np.array(["b", "-1", "a"], "U1"),
        pd.Series(["b", None, "a"], dtype="category"),
        pd.Series(["b", pd.NA, "a"], dtype="string"),
    ],
)
def test_every_mark_of_an_unlabelled_row(y):
    classes, codes = encode_labels(y)
    assert (list(classes), list(codes)) == (["a", "b"], [1, -1, 0])


@seeded
@given(st.lists(st.integers(1, 500), min_size=2, max_size=6))
def test_quotas_follow_the_shares(counts):
    shares = np.array(counts) / sum(counts)
    quota = class_quota(shares)
    assert quota.min() == 1
    assert np.abs(quota - shares / shares.min()).max() <= 0.5 + 1e-9
    assert class_quota(shares, most=20).sum() <= 20 + len(counts)


@seeded
@given(st.integers(0, 1000), st.integers(0, 40), st.lists(st.integers(1, 5), min_size=2, max_size=4))
def test_no_row_left_behind_is_more_confident_than_one_taken(seed, n_rows, quota):
    proba = np.random.default_rng(seed).dirichlet(np.ones(len(quota)), n_rows)
    rows, given_labels = most_confident(np.arange(n_rows), proba, np.array(quota))
    for label, count in enumerate(quota):
        candidates = np.flatnonzero(proba.argmax(axis=1) == label)
        assert sorted(proba[rows[given_labels == label], label]) == sorted(proba[candidates, label])[-count:]


@seeded
@given(labels, st.integers(0, 1000))
def test_a_bootstrap_has_every_class_and_only_true_labels(y, seed):
    task = task_of(y, seed)
    rows, drawn = task.bootstrap()
    assert len(rows) == (y >= 0).sum()
    assert set(drawn) == {0, 1, 2, 3}
    np.testing.assert_array_equal(task.sorted_code[drawn], y[rows])


@seeded
@given(labels, st.integers(0, 1000))
def test_the_prepared_pool_gives_the_members_own_probabilities(y, seed):
    task = task_of(y, seed)
    [learner] = task.learners(RandomForest(5), 1)
    member = task.fit(learner, task.labelled.where(task.labelled.labels != 1), np.array([1, 3]))
    rows = task.random.permutation(len(y))
    np.testing.assert_array_equal(task.proba(member, rows), member.proba(task.X[rows]))
    assert not member.proba(task.X)[:, 1].any()


@seeded
@given(labels, st.floats(0.01, 1), st.booleans())
def test_hiding_keeps_the_ratio_and_every_class(y, ratio, stratify):
    kept = hide_labels(y, ratio, np.random.default_rng(0), stratify)
    assert (kept >= 0).sum() == max(4, round(ratio * (y >= 0).sum()))
    assert set(kept) >= {0, 1, 2, 3}
    assert (kept == y)[kept >= 0].all()


def test_class_weights_follow_the_users_labels():
    X, y, base = np.arange(8.0)[:, None], [9, 5] * 4, LogisticRegression(class_weight={5: 1, 9: 20})
    np.testing.assert_allclose(Supervised(base).fit(X, y).predict_proba(X), base.fit(X, y).predict_proba(X))


def test_labels_spread_along_a_cluster():
    X = np.concatenate([np.arange(10.0), np.arange(50.0, 60)])[:, None]
    y = ["low", *[None] * 18, "high"]
    assert list(LabelSpreading(n_neighbors=5).fit(X, y).predict([[9], [50]])) == ["low", "high"]


def grades_and_logins():
    X = np.random.default_rng(0).normal(size=(60, 2))
    return pd.DataFrame(X, columns=["grade", "logins"]), np.where(np.arange(60) < 30, X[:, 0] > 0, -1)


@pytest.mark.parametrize(
    "method",
    [
        AutoSSL(random_state=0),
        CoTraining(views=[["grade"], ["logins"]], random_state=0),
        SelfTraining(make_pipeline(LogisticRegression())),
        RandomForest(3, random_state=0),
    ],
)
def test_a_polars_frame_keeps_its_column_names(method):
    frame, y = grades_and_logins()
    expected = method.fit(frame, y).predict_proba(frame)
    polars = pl.from_pandas(frame)
    method.fit(polars, pl.Series(y))
    assert list(method.feature_names_in_) == ["grade", "logins"]
    np.testing.assert_allclose(method.predict_proba(polars), expected)
    with pytest.raises(ValueError, match="same order"):
        method.predict(polars.select("logins", "grade"))


@pytest.mark.parametrize("method", [SelfTraining, Setred])
def test_a_pipeline_gets_the_names_and_text_of_a_polars_frame(method):
    frame, y = grades_and_logins()
    frame["group"] = ["a", "b"] * 30
    encode = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
    model = method(make_pipeline(encode, LogisticRegression()), random_state=0)
    expected = model.fit(frame, y).predict_proba(frame)
    polars = pl.from_pandas(frame)
    np.testing.assert_allclose(model.fit(polars, y).predict_proba(polars), expected)


@pytest.mark.parametrize(
    "method", [AutoSSL(), LabelSpreading(), SelfTraining(make_pipeline(LogisticRegression())), RandomForest(3)]
)
def test_sparse_rows_are_refused(method):
    frame, y = grades_and_logins()
    rows = sparse.csr_array(frame.to_numpy())
    with pytest.raises(TypeError, match="dense data is required"):
        method.fit(rows, y)
    with pytest.raises(TypeError, match="dense data is required"):
        method.fit(rows.toarray(), y).predict(rows)
