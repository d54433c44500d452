import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics

from fewlabel.evaluation import fairness, scores
from fewlabel.evaluation.statistics import across_datasets, corrected_t, friedman


def gaps(positive, selected, group):
    return fairness.gaps(fairness.group_counts(np.array(positive), np.array(selected), np.array(group), max(group) + 1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
def test_scores_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    y, predicted = random.integers(3, size=15), random.integers(1 + seed % 4, size=15)
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "f1_macro": metrics.f1_score(y, predicted, average="macro"),
        "f1_weighted": metrics.f1_score(y, predicted, average="weighted"),
        "mcc": metrics.matthews_corrcoef(y, predicted),
    }
    assert {k: float(v) for k, v in scores.label_scores(scores.confusion(y, predicted, 4)).items()} == pytest.approx(
        expected
    )
    assert scores.roc_auc(y == 0, predicted) == pytest.approx(metrics.roc_auc_score(y == 0, predicted))


@pytest.mark.parametrize("n_groups", [2, 4])
def test_gaps_equal_fairlearns(n_groups):
    random = np.random.default_rng(n_groups)
    y, selected, group = random.random(300) < 0.4, random.random(300) < 0.5, random.integers(n_groups, size=300)
    assert gaps(y, selected, group) == pytest.approx(
        {
            "dp_diff": fairlearn.demographic_parity_difference(y, selected, sensitive_features=group),
            "eo_diff": fairlearn.equalized_odds_difference(y, selected, sensitive_features=group),
            "eo_diff_mean": fairlearn.equalized_odds_difference(y, selected, sensitive_features=group, agg="mean"),
        }
    )


def test_a_rate_with_no_rows_is_undefined():
    perfect = gaps([True, False, False, False], [True, False, False, False], [0, 0, 1, 1])
    assert perfect["dp_diff"] == 0.5
    assert np.isnan(perfect["eo_diff"])
    assert np.isnan(gaps([True, False], [True, False], [0, 0])["dp_diff"])


def test_the_signed_gap_has_the_interval_of_a_difference_of_shares():
    counts = np.array([[[350, 150], [350, 150]], [[300, 200], [300, 200]]])
    gap = fairness.signed_gaps(counts, ["a", "b"])["selection_rate"]
    half = 1.96 * np.sqrt((0.3 * 0.7 + 0.4 * 0.6) / 1000)
    assert [gap["low"], gap["difference"], gap["high"]] == pytest.approx([-0.1 - half, -0.1, -0.1 + half], abs=0.004)


def test_rows_that_tie_at_the_edge_share_the_last_places():
    assert scores.in_top(np.array([0.9, 0.5, 0.5, 0.1]), 2).tolist() == [1, 0.5, 0.5, 0]


def test_corrected_t_on_a_worked_example():
    # Mean 0.03, variance 0.00025, factor 1/5 + 1/4: standard error 0.010607, t 2.828 on 4 degrees of freedom.
    test = corrected_t(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), 5)
    assert test == pytest.approx((0.03, 0.03 - 2.776 * 0.010607, 0.03 + 2.776 * 0.010607, 0.0474), abs=1e-4)
    assert corrected_t(np.zeros(5), 5).p == 1


def test_corrected_t_stays_near_its_level_on_noise_where_the_plain_test_does_not():
    """Two nearest-centroid rules, each on a column of pure noise, so neither is truly better."""
    random, alarms, fold = np.random.default_rng(0), [], np.arange(100) % 10
    for _ in range(2000):
        X, y, differences = random.normal(size=(100, 2)), random.random(100) < 0.5, []
        for k in range(10):
            near = [abs(X[fold == k] - X[(fold != k) & (y == label)].mean(axis=0)) for label in (True, False)]
            differences.append(np.subtract(*((near[0] < near[1]) == y[fold == k, None]).mean(axis=0)))
        alarms.append([corrected_t(np.array(differences), 10).p, across_datasets(np.array(differences)).p])
    corrected, plain = (np.array(alarms) < 0.05).mean(axis=0)
    assert corrected < 0.05 + 3 * np.sqrt(0.05 * 0.95 / 2000)
    assert plain > 0.1


def test_an_interval_and_its_p_allow_for_the_same_number_of_tests():
    differences = np.array([0.01, 0.02, 0.03, 0.04, 0.05])
    alone, among_three = corrected_t(differences, 5), corrected_t(differences, 5, n_tests=3)
    assert among_three.p == pytest.approx(3 * alone.p)
    assert (alone.low > 0, alone.p < 0.05, among_three.low > 0, among_three.p < 0.05) == (True, True, False, False)


def test_friedman_on_a_worked_example():
    # One order on four datasets: chi-squared is 8 on 2 degrees of freedom, and the Nemenyi value for 3 is 2.343.
    found = friedman(pd.DataFrame({"a": [0.9, 0.8, 0.7, 0.6], "b": 0.5, "c": 0.4}))
    assert found.ranks.to_dict() == {"a": 1, "b": 2, "c": 3}
    assert found.p == pytest.approx(np.exp(-4))
    assert found.critical_difference == pytest.approx(2.343 * np.sqrt(0.5), abs=1e-3)
    assert found.pairs.loc["a", "c"] < 0.05 < found.pairs.loc["a", "b"]


def test_friedman_on_ties_and_on_noise():
    tied = friedman(pd.DataFrame(np.ones((3, 3))))
    assert (tied.p, set(tied.ranks)) == (1, {2})
    random = np.random.default_rng(0)
    assert np.mean([friedman(pd.DataFrame(random.random((5, 3)))).p < 0.05 for _ in range(60)]) <= 0.1
