"""The step that defines each method, on cases small enough to check by hand."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import SelfTrainingClassifier

import fewlabel as fl
from fewlabel.intervals import wilson
from fewlabel.methods.co_forest import out_of_bag_error
from fewlabel.methods.co_training import undisputed
from fewlabel.methods.democratic import confident_majority, quality
from fewlabel.methods.rel_rasco import mutual_information, tournaments
from fewlabel.methods.setred import neighbour_weights, well_supported
from fewlabel.methods.sslearn_peer import PEERS, SslearnPeer
from fewlabel.methods.task import Batch, Task
from fewlabel.methods.tri_training import lesson_size
from fewlabel.trees import DecisionTree


class Reader(ClassifierMixin, BaseEstimator):
    """Reads the chance of class 1 from one column, and remembers what it was taught."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y, sample_weight=None):
        self.classes_, self.taught_, self.weight_ = (
            np.unique(y),
            list(zip(X[:, -1].tolist(), y.tolist())),
            sample_weight,
        )
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, self.column], X[:, self.column]])


def with_readers(monkeypatch):
    """Member i reads column i, so a test sets each member's opinion of each row."""
    monkeypatch.setattr(Task, "learners", lambda self, estimator, count: [Reader(i) for i in range(count)])


def numbered(*rows):
    """The last column is the row's number, by which a Reader knows it."""
    return np.column_stack([rows, np.arange(len(rows))])


def pseudo_labels(member, n_labelled):
    return [(row, label) for row, label in member.estimator.taught_ if row >= n_labelled]


@pytest.mark.parametrize(
    "base",
    [LogisticRegression(), RandomForestClassifier(10, random_state=3), DecisionTree(max_depth=2, random_state=0)],
)
@pytest.mark.parametrize("options", [{}, {"threshold": 0.9, "max_iter": 2}])
def test_self_training_equals_scikit_learns(base, options):
    X, y = make_classification(300, 6, n_informative=4, n_classes=3, random_state=1)
    y[40:] = -1
    theirs = SelfTrainingClassifier(base, **options).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fl.SelfTraining(base, **options).fit(X, y).predict_proba(X), theirs, atol=1e-9)


def test_self_training_takes_rows_strictly_above_the_threshold_or_the_best():
    X, y = numbered([0.0], [1.0], [0.75], [0.8], [0.1]), [0, 1, -1, -1, -1]
    assert pseudo_labels(fl.SelfTraining(Reader()).fit(X, y).members_[0], 2) == [(3, 1), (4, 0)]
    best = fl.SelfTraining(Reader(), criterion="k_best", k_best=1, max_iter=1).fit(X, y)
    assert pseudo_labels(best.members_[0], 2) == [(4, 0)]


def test_setred_joins_rows_that_no_third_row_lies_between():
    np.testing.assert_allclose(neighbour_weights(np.array([[0.0], [1.0], [5.0], [2.0]]), 1), [[0, 1 / 2, 1 / 4, 0]])


def test_setred_tests_the_weight_of_cut_edges():
    # Nine edges of weight 1 at shares of a half: mean 4.5, deviation 1.5, so the 5% tail ends at 2.03.
    edges, shares = np.append(np.ones(9), 0)[None], np.array([0.5, 0.5])
    passes = [well_supported(edges, np.array([1] * cut + [0] * (10 - cut)), shares, 0.05)[0] for cut in (2, 3)]
    assert passes == [True, False]


def test_setred_reads_its_neighbours_labels_and_refits():
    # The reader calls both candidates by the first column; the second puts both among class 0.
    X = np.array([[0, 0.0], [0, 2.0], [1, 50.0], [1, 52.0], [0.1, 1.0], [0.9, -3.0]])
    model = fl.Setred(Reader(), poolsize=1.0).fit(X, [0, 0, 1, 1, -1, -1])
    assert model.members_[0].estimator.taught_[4:] == [(1.0, 0)]


def test_co_training_shares_each_views_picks_under_the_real_labels():
    X = numbered([0, 0], [1, 1], [0.9, 0.6], [0.6, 0.9], [0.1, 0.2], [0.55, 0.55])
    model = fl.CoTraining(Reader(), views=[[0, 2], [1, 2]], max_iterations=1).fit(X, [5, 9, -1, -1, -1, -1])
    assert list(zip(*model.rounds_[0])) == [(2, 9), (3, 9), (4, 5)]
    assert pseudo_labels(model.members_[0], 2) == pseudo_labels(model.members_[1], 2) == [(2, 1), (3, 1), (4, 0)]
    assert model.predict_proba(X[2:3])[0, 1] == pytest.approx(0.9 * 0.6 / (0.9 * 0.6 + 0.1 * 0.4), abs=1e-4)


def test_co_training_skips_disputed_rows_and_splits_views_itself():
    assert list(zip(*undisputed(Batch(np.array([7, 8, 7, 8]), np.array([0, 1, 1, 1]))))) == [(8, 1)]
    views = fl.CoTraining(random_state=0).fit(np.eye(5), [0, 1, 0, 1, -1]).views_
    assert sorted(np.concatenate(views)) == [0, 1, 2, 3, 4]


def test_cobc_members_learn_their_companions_most_confident_rows(monkeypatch):
    with_readers(monkeypatch)
    X = numbered([0, 0], [1, 1], [0.01, 0.9], [0.7, 0.6], [0.8, 0.55])
    model = fl.CoBC(n_estimators=2, max_iterations=1, random_state=0).fit(X, [0, 1, -1, -1, -1])
    # Member 0 is sure that row 2 is class 0, but gets its companion's label. Row 3 is no one's best.
    assert [pseudo_labels(member, 2) for member in model.members_] == [[(2, 1)], [(4, 1)]]


def test_democratic_teaches_only_the_learner_that_was_outvoted():
    X = numbered(*[[0, 0, 0], [1, 1, 1]] * 10, [1, 1, 0], [1, 1, 1])
    model = fl.DemocraticCoLearning([Reader(0), Reader(1), Reader(2)]).fit(X, [0, 1] * 10 + [-1, -1])
    assert [pseudo_labels(member, 20) for member in model.members_] == [[], [], [(20, 1)]]


def test_democratic_weighs_votes():
    votes = np.array([[1], [1], [0]])
    assert confident_majority(votes, np.array([0.6, 0.6, 0.9]), 2)[1].tolist() == [True]
    assert confident_majority(votes, np.array([0.4, 0.4, 0.9]), 2)[1].tolist() == [False]
    assert quality(np.array(100), np.array(10)) == pytest.approx(64)
    assert wilson(np.array(8), 10, 0.95) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_democratic_never_elects_a_class_without_votes():
    model = fl.DemocraticCoLearning([Reader()] * 3).fit(numbered([0], [1]), [0, 1])
    model.weights_ = np.full(3, 0.558)
    assert model.predict_proba(numbered([1.0])).tolist() == [[0, 1]]


def test_rasco_adds_each_classs_most_confident_rows_by_the_rounded_quota():
    chances = [0.0] * 51 + [1.0] * 49 + [0.3, 0.1, 0.2, 0.8, 0.95]
    y = [0] * 51 + [1] * 49 + [-1] * 5
    model = fl.Rasco(Reader(), n_estimators=3, max_iterations=1).fit(np.array(chances)[:, None], y)
    assert sorted(zip(*model.rounds_[0])) == [(101, 0), (104, 1)]  # 51/49 gives one each, not two and one
    assert model.subspace_size is None


def test_rel_rasco_favours_relevant_columns_and_repeats_none():
    y = np.array([0, 0, 1, 1])
    np.testing.assert_allclose(
        mutual_information(np.column_stack([y, [0, 1, 0, 1]]) * 1.0, y), [np.log(2), 0], atol=1e-9
    )
    random = np.random.default_rng(0)
    subspaces = [tournaments(np.arange(4.0), 3, random) for _ in range(50)]
    assert all(sorted(subspace) == [1, 2, 3] for subspace in subspaces)  # the least relevant loses every time


def test_co_forest_measures_error_out_of_bag():
    probas = np.array([[[1, 0], [1, 0], [1, 0]], [[0, 1], [1, 0], [0, 1]]], float)
    unseen = np.array([[False, True, True], [True, False, True]])
    # Row 0 is judged wrong by member 1 alone, row 1 right by member 0 alone, and row 2 is too unsure to count.
    assert out_of_bag_error(probas, unseen, np.array([0, 0, 0]), 0.75) == 0.5


def test_co_forest_trees_are_taught_by_the_others_with_their_confidence(monkeypatch):
    with_readers(monkeypatch)
    X = numbered(*[[0, 0, 0], [1, 1, 1]] * 10, [0.0, 0.8, 0.9], [0.5, 0.6, 0.6])
    first = fl.CoForest(n_estimators=3, random_state=0).fit(X, [0, 1] * 10 + [-1, -1]).members_[0]
    assert pseudo_labels(first, 20) == [(20, 1)]
    assert first.estimator.weight_[-1] == pytest.approx(0.85)


def test_co_forest_members_differ_under_a_seeded_base():
    X, y = make_classification(80, random_state=0)
    members = fl.CoForest(DecisionTree(random_state=0), random_state=0).fit(X[:40], y[:40]).members_
    assert len({member.proba(X).tobytes() for member in members}) == 7


@pytest.mark.parametrize(
    ("error", "available", "last", "size"),
    [
        (0.5, 100, (0.5, 0), 0),
        (0.0, 100, (0.5, 0), 100),
        (0.1, 100, (0.5, 0), 4),
        (0.1, 30, (0.2, 20), 30),
        (0.125, 100, (0.25, 20), 39),
        (0.1, 20, (0.2, 20), 0),
    ],
)
def test_tri_training_takes_rows_only_while_expected_errors_fall(error, available, last, size):
    assert lesson_size(error, available, *last) == size


def test_tri_training_teaches_what_the_other_two_agree_on_and_votes(monkeypatch):
    with_readers(monkeypatch)
    X = numbered([0, 0, 0], [1, 1, 1], [0.0, 0.6, 0.6], [1, 0, 0], [1, 1, 0])
    model = fl.TriTraining(random_state=0).fit(X, [0, 1, -1, -1, -1])
    assert sorted(pseudo_labels(model.members_[0], 2)) == [(2, 1), (3, 0)]
    assert model.predict(X[2:3]).tolist() == [1]  # two votes to one, though the mean probability is 0.4


def test_tri_training_skips_a_pair_that_never_agrees(monkeypatch):
    with_readers(monkeypatch)
    X = numbered([0, 0, 1], [1, 1, 0], [1, 1, 1], [0, 0, 0])
    assert pseudo_labels(fl.TriTraining(random_state=0).fit(X, [0, 1, -1, -1]).members_[0], 2) == []


def test_de_tri_training_edits_pseudo_labels_and_never_true_ones():
    # Row 2 is a true 1 among 0s. The reader calls row 6 a 1, but two of its three neighbours are 0s.
    X = np.array([[0, 0], [0, 10], [1, 20], [1, 900], [1, 910], [1, 920], [1, 5], [1, 905]], float)
    model = fl.DeTriTraining(Reader(), random_state=0).fit(X, [0, 0, 1, 1, 1, 1, -1, -1])
    for member in model.members_:
        assert dict(member.estimator.taught_) == {0: 0, 10: 0, 20: 1, 900: 1, 910: 1, 920: 1, 5: 0, 905: 1}


@pytest.mark.parametrize("name", PEERS)
def test_sslearns_methods_run_and_repeat(name):
    X, truth = make_classification(90, 6, class_sep=2, random_state=0)
    y = np.where(np.arange(90) < 30, truth, -1)
    options = {"max_iterations": 2} if name in ("de_tri_training", "rasco", "rel_rasco", "setred") else {}
    first, again = (SslearnPeer(name=name, options=options, random_state=0).fit(X, y) for _ in range(2))
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    assert first.predict(X[:1]).shape == (1,)


def test_sslearns_setred_has_the_fault_that_we_name_and_ours_does_not():
    X, y = make_classification(200, 6, random_state=0)
    y[30:] = -1
    base = KNeighborsClassifier(3)
    alone = base.fit(X[:30], y[:30]).predict_proba(X)
    np.testing.assert_allclose(
        SslearnPeer(base, name="setred", options={"max_iterations": 3}).fit(X, y).predict_proba(X), alone
    )
    assert not np.allclose(fl.Setred(random_state=0).fit(X, y).predict_proba(X), alone)
