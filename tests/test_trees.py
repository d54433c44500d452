import pickle

import numpy as np
import pytest
from helpers import named_table
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from fewlabel.data.encoding import Encoder
from fewlabel.trees import DecisionTree, GradientBoosting, RandomForest
from fewlabel.trees.binning import bin_columns, distinct_rows

LEARNERS = [DecisionTree, RandomForest, GradientBoosting]


def problem(rows, classes=2, missing=0.0, seed=0):
    """Training rows with at most 255 values a column, their labels, and new rows."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + 300, 6)).round(1)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=len(X))
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    X[:, :3][random.random((len(X), 3)) < missing] = np.nan
    return X[:rows], y[:rows], X[rows:]


@parametrize_with_checks(
    [DecisionTree(), RandomForest(5), GradientBoosting(max_iter=10, min_samples_leaf=3)],
    expected_failed_checks=lambda learner: (
        {}
        if type(learner) is DecisionTree
        else {"check_sample_weight_equivalence_on_dense_data": "bootstraps and leaf sizes count rows"}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("options", [{}, {"max_leaf_nodes": None, "max_depth": 3, "l2_regularization": 1.0}])
def test_boosting_equals_scikit_learn(classes, missing, weighted, options):
    X, y, new = problem(900, classes, missing)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y)) if weighted else None
    ours = GradientBoosting(max_iter=25, **options).fit(X, y, weight)
    theirs = HistGradientBoostingClassifier(max_iter=25, **options).fit(X, y, weight)
    np.testing.assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), atol=1e-6)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("options", [{"max_depth": 4}, {"max_leaf_nodes": 12}, {"min_samples_split": 0.1}])
def test_tree_equals_scikit_learn_where_no_splits_tie(classes, missing, options):
    X, y, new = problem(1500, classes, missing)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y))  # unequal weights leave no ties
    ours = DecisionTree(min_samples_leaf=15, **options).fit(X, y, weight)
    theirs = DecisionTreeClassifier(min_samples_leaf=15, **options).fit(X, y, weight)
    np.testing.assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), atol=1e-9)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_a_forests_importances_count_every_tree_the_same():
    X, y, _ = problem(1500)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y))
    options = {"max_depth": 3, "max_features": None}
    theirs = RandomForestClassifier(3, bootstrap=False, **options).fit(X, y, weight).feature_importances_
    ours = RandomForest(3, bootstrap=False, **options).fit(X, y, weight).feature_importances_
    np.testing.assert_allclose(ours, theirs, atol=1e-9)
    # A stump gives all its importance to one column, however little its split gains.
    stumps = RandomForest(200, max_depth=1, max_features=1, random_state=0).fit(X, y)
    used = stumps.nodes_.feature[stumps.nodes_.roots[:-1]]
    np.testing.assert_allclose(stumps.feature_importances_, np.bincount(used) / 200)


def test_boostings_importances_equal_xgboosts_total_gain():
    X, y, _ = problem(900)
    ours = GradientBoosting(max_iter=8, max_depth=2, min_samples_leaf=1, l2_regularization=1.0).fit(X, y)
    theirs = XGBClassifier(
        n_estimators=8,
        max_depth=2,
        learning_rate=0.1,
        min_child_weight=0,
        base_score=y.mean(),
        tree_method="exact",
        importance_type="total_gain",
        n_jobs=1,
    ).fit(X, y)
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-6)


def test_boostings_importances_cover_the_rounds_before_an_early_stop():
    X, y, _ = problem(900, 3)
    importances = GradientBoosting(early_stopping=True, random_state=0).fit(X, y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[:3].min() > importances[3:].max()


@pytest.mark.parametrize("learner", LEARNERS)
def test_importances_need_a_fit_and_are_zero_without_a_split(learner):
    with pytest.raises(NotFittedError):
        _ = learner().feature_importances_
    X, y, _ = problem(100)
    model = learner(random_state=0).fit(X, y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).feature_importances_, model.feature_importances_)
    assert model.fit(np.ones((100, 2)), y).feature_importances_.tolist() == [0, 0]


def test_a_split_that_gains_nothing_earns_no_importance():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3, float)
    assert DecisionTree(max_depth=1).fit(X, X[:, 0] != X[:, 1]).feature_importances_.tolist() == [0, 0]


def test_trees_stored_without_importances_still_predict():
    X, y, new = problem(100)
    model = RandomForest(3, random_state=0).fit(X, y)
    expected = model.predict_proba(new)
    del model._column_gain
    np.testing.assert_array_equal(model.predict_proba(new), expected)
    with pytest.raises(AttributeError, match="stored without"):
        _ = model.feature_importances_


def test_equal_rows_count_as_many():
    X, y, new = problem(2000)
    X, new = X[:, :2].round(), new[:, :2].round()
    theirs = HistGradientBoostingClassifier(max_iter=20).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(GradientBoosting(max_iter=20).fit(X, y).predict_proba(new), theirs, atol=1e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_boosting_equals_scikit_learn_on_one_hot_columns(classes):
    X, y, new = problem(900, classes)
    X, new = (
        np.hstack([np.eye(9)[(2 * r[:, :3]).astype(int).clip(-4, 4)].reshape(-1, 27), r[:, :1]]) for r in (X, new)
    )
    theirs = HistGradientBoostingClassifier(max_iter=30).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(GradientBoosting(max_iter=30).fit(X, y).predict_proba(new), theirs, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_boosting_equals_scikit_learn_once_every_row_is_certain(seed):
    X = np.random.default_rng(seed).integers(8, size=(600, 6)).astype(float)
    y = (X[:, 0] + X[:, 1] > 10).astype(int)
    X[:3], y[:3] = X[3:6], 2  # a rare class that cannot be told from the others makes the scores run away
    ours, theirs = (m(learning_rate=1.0).fit(X, y) for m in (GradientBoosting, HistGradientBoostingClassifier))
    assert np.abs(theirs.decision_function(X)).max() > 1000
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_boosting_stops_early_on_noise():
    random = np.random.default_rng(0)
    model = GradientBoosting(random_state=0).fit(random.normal(size=(10_500, 3)), random.integers(2, size=10_500))
    assert 10 <= model.n_iter_ < 40


@pytest.mark.parametrize("name", ["mba_kaggle", "dropout", "student_por", "xapi", "oulad"])
def test_forest_is_as_good_as_scikit_learns_on_real_data(real_data, name):
    table = named_table(f"dataset={name}", "dataset.max_rows=1200")
    X, y = Encoder().fit(table.features).transform(table.features), table.y
    losses = [
        [
            log_loss(
                y[1::2],
                0.97 * forest(random_state=seed).fit(X[::2], y[::2]).predict_proba(X[1::2]) + 0.03 / (y.max() + 1),
            )
            for seed in range(4)
        ]
        for forest in (RandomForest, RandomForestClassifier)
    ]
    noise = np.sqrt(np.var(losses, axis=1, ddof=1).sum() / 4)
    assert abs(np.subtract(*np.mean(losses, axis=1))) < 4 * noise


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("rows", [40, 4000])  # small trees are swept, large ones walked
def test_prepared_rows_give_the_same_probabilities(learner, rows):
    X, y, new = problem(rows, 3)
    columns = np.array([0, 2, 5])
    model = learner(random_state=0).fit(X[:, columns], y)
    expected = model.predict_proba(new[:, columns])
    np.testing.assert_array_equal(model.proba_checked(model.prepare(new), columns), expected)
    np.testing.assert_array_equal(model.predict_proba(new[:1, columns]), expected[:1])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=60), st.integers(2, 20))
def test_every_value_lies_in_its_bin(values, max_bins):
    column = np.array(values)
    bins = bin_columns(column[:, None], max_bins)
    codes, known = bins.codes[:, 0], ~np.isnan(column)
    assert len(bins.low) - 1 <= max_bins
    assert (codes[~known] == len(bins.low) - 1).all()
    assert ((bins.low[codes] <= column) & (column <= bins.high[codes]))[known].all()


def test_distinct_rows():
    first, merged = distinct_rows(np.array([[1, 2], [2, 1], [1, 2], [0, 0], [2, 1]], np.uint8))
    assert (first.tolist(), merged.tolist()) == ([0, 1, 3], [0, 1, 0, 2, 1])


def test_unsupported_parameters_are_refused():
    X, y, _ = problem(30)
    with pytest.raises(TypeError, match="ccp_alpha"):
        DecisionTree(ccp_alpha=0.1)
    for learner in (RandomForest(criterion="entropy"), GradientBoosting(max_bins=256), DecisionTree(max_depth=0)):
        with pytest.raises(ValueError, match="must be"):
            learner.fit(X, y)


@pytest.mark.parametrize(
    ("part", "value"), [("feature", 6), ("feature", -2), ("left", 0), ("left", 10**6), ("roots", 1), ("value", np.nan)]
)
def test_malformed_saved_trees_are_refused(part, value):
    model = RandomForest(3, random_state=0).fit(*problem(50)[:2])
    getattr(model.nodes_, part)[0] = value
    with pytest.raises(ValueError, match="Malformed"):
        pickle.loads(pickle.dumps(model))


def test_max_samples_bounds_each_trees_rows_and_changes_nothing_below_it():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 4)), random.integers(2, size=300)
    usual, roomy, tight = (RandomForest(max_samples=n, random_state=0).fit(X, y) for n in (None, 1000, 8))
    np.testing.assert_array_equal(usual.predict_proba(X), roomy.predict_proba(X))
    assert np.diff(tight.nodes_.roots).max() <= 2 * 8 - 1 < np.diff(usual.nodes_.roots).min()
