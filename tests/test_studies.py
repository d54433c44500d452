"""The evidence of a study: true controls, protocols, metrics, importance and provenance."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROLES, course, file_arguments, named_table, stored
from sklearn import metrics
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression

from fewlabel import LabelSpreading, api
from fewlabel.data.spec import Labels, Protocol
from fewlabel.data.splits import make_folds
from fewlabel.errors import UserError
from fewlabel.generators.fidelity import describe
from fewlabel.methods.base import SelfLabelled
from fewlabel.tracking.runs import read_details
from fewlabel.tracking.store import Store
from fewlabel.trees import RandomForest


class Bagging(SelfLabelled):
    """Better than one tree, and full of chance, but blind to the pool."""

    def __init__(self, estimator=None, *, random_state=None):
        self.estimator = estimator
        self.random_state = random_state

    def _learn(self, task):
        return [task.fit(learner, task.bootstrap()) for learner in task.learners(self._base(), 5)]


class OnLabels(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X[y >= 0], y[y >= 0])


def answer(runs, question="Did unlabelled", **options):
    [sentence] = [one for one in api.report(runs, out="report", **options).findings if one.startswith(question)]
    return sentence


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (Bagging(RandomForest(3)), {}),
        (Bagging(), {"generator": "resample"}),
        (Bagging(), {"prevalence": 0.2}),
        (Bagging(), {"fairness": "equalized_odds"}),
        (OnLabels(), {}),
    ],
)
def test_a_method_that_ignores_the_pool_is_credited_with_exactly_nothing(method, options):
    runs = api.train(course(), **ROLES, method=method, folds=3, **options)
    [details] = read_details(Store(), runs)
    assert all(details["folds"][name] == values for name, values in details["no_pool_folds"].items())
    assert "no, nothing changed (+0.000" in answer(runs)


def test_a_method_that_needs_the_pool_is_credited():
    X, y = make_moons(600, noise=0.05, random_state=0)
    moons = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": y})
    runs = api.train(moons, target="y", positive=1, method=LabelSpreading(), labels={"per_class": 3}, store_rows=True)
    assert ", yes (+" in answer(runs)
    assert ", yes (+" in answer(runs, metric="hidden_accuracy")
    assert runs[0].metrics["labels_used"] == 6


def test_editing_a_module_that_a_method_imports_makes_a_new_version(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    Path("mine/method").mkdir(parents=True)
    Path("mine/method/own.yaml").write_text("_target_: own_method.Own")
    Path("mine/own_method.py").write_text(
        "from fewlabel import Supervised\nclass Own(Supervised):\n"
        "    def _learn(self, task):\n        import own_helper\n        return super()._learn(task)\n"
    )
    sweep = ("train", "-m", "--config-dir", "mine", *QUICK, "method=own", "seed=0,1")
    for text, is_skipped in [("A = 1", False), ("A = 1  # a comment", True), ("A = 2", False)]:
        Path("mine/own_helper.py").write_text(text)
        importlib.invalidate_caches()
        assert ("Skipping 2" in cli(*sweep)) == is_skipped
    cli("report", "--out", "report")
    table = pd.read_csv("report/tables/f1_macro_1.csv")
    assert table["method"].str.match(r"own \[code=\w+\]").tolist() == [True, True]
    assert set(table["classifier"]) == {"dt"}
    assert "scores are the same" in cli("rerun", stored()[-1].id, "--config-dir", "mine")


def test_numbers_of_labels():
    table = named_table("dataset=student")
    for fold in make_folds(table, Protocol(3), 1.0, 0, Labels(count=25)):
        assert (fold.y >= 0).sum() == 25
    for fold in make_folds(table, Protocol(3), 1.0, 0, Labels(per_class=7)):
        assert np.bincount(fold.y[fold.y >= 0]).tolist() == [7, 7]
    with pytest.raises(UserError, match="has only"):
        make_folds(table, Protocol(3), 1.0, 0, Labels(per_class=200))


def test_labels_go_missing_by_the_outcome_or_a_column():
    table = named_table("dataset=mba")

    def kept(**keys):
        return make_folds(table, Protocol(2), 0.05, 0, Labels(**keys))[-1].y >= 0

    is_positive, is_woman = table.y == table.schema.positive, table.features["gender"] == "female"
    by_outcome, by_gender = kept(missing_by="outcome"), kept(missing_by="Gender", favour="Female", odds=0.25)
    assert 3 < by_outcome[is_positive].mean() / by_outcome[~is_positive].mean() < 5
    assert 0.15 < by_gender[is_woman].mean() / by_gender[~is_woman].mean() < 0.35
    gpa = table.features["gpa"]
    assert gpa[kept(missing_by="gpa")].mean() > gpa.mean() + 0.25 * gpa.std()
    assert by_outcome.sum() == by_gender.sum() == kept().sum()


def test_a_sweep_over_numbers_of_labels_has_a_learning_curve(cli):
    cli("train", "-m", *QUICK, "method=rasco", "labels.count=10,40", "hydra.sweeper.controls=true")
    assert sorted(run.metrics["labels_used"] for run in stored()) == [10, 10, 40, 40, 344]
    cli("report", "--out", "report")
    assert list(pd.read_csv("report/tables/unlabelled_by_setup.csv")["ratio"]) == [10, 40]


def test_metrics_agree_with_the_predictions_of_each_row(cli):
    course(300, 200).to_csv("course.csv", index=False)
    own = ("+metrics.f2._target_=sklearn.metrics.fbeta_score", "+metrics.f2.beta=2")
    own += ("+metrics.squared_error._target_=sklearn.metrics.brier_score_loss",)
    sweep = ("train", "-m", *file_arguments("course.csv"), "cv.folds=3", *own)
    cli(*sweep)
    cli(*sweep, "predictions=rows")  # it is finished, but its rows were not asked for
    [file], run = Path("rows").iterdir(), stored()[-1]
    rows = pd.read_csv(file, dtype={"StudentID": str})
    assert list(rows["StudentID"]) == list(course(300, 200)["StudentID"][:200])

    def mean(score, column, **settings):
        given = rows[column] if column == "score" else rows[column] == "dropout"
        folds = rows.groupby("fold").indices.values()
        return np.mean([score(rows["outcome"][at] == "dropout", given[at], **settings) for at in folds])

    expected = {
        "pr_auc": mean(metrics.average_precision_score, "score"),
        "precision": mean(metrics.precision_score, "prediction"),
        "recall": mean(metrics.recall_score, "prediction"),
        "f1": mean(metrics.f1_score, "prediction"),
        "f2": mean(metrics.fbeta_score, "prediction", beta=2),
        "squared_error": mean(metrics.brier_score_loss, "score"),
        "no_pool_accuracy": mean(metrics.accuracy_score, "no_pool_prediction"),
    }
    assert {name: run.metrics[name] for name in expected} == pytest.approx(expected)
    assert f"mean f2 of {expected['f2']:.3f}" in cli("report", "--out", "report", "--metric", "f2")
    assert "Did you mean 'pr_auc'" in cli("report", "--out", "report", "--metric", "prauc", fails=True)
    assert "outside the store" in cli(*sweep, "predictions=mlruns/rows", fails=True)


def test_a_metric_may_name_types_that_only_a_type_checker_imports(cli, monkeypatch):
    Path("own_scores.py").write_text("def spread(y: ArrayLike, y_score: ArrayLike):\n    return y_score.std()\n")
    monkeypatch.syspath_prepend(".")
    cli(
        "train",
        *QUICK,
        "method=supervised",
        "classifier=logistic",
        "classifier.C=1e-9",
        "+metrics.spread._target_=own_scores.spread",
    )
    assert 0 < stored()[0].metrics["spread"] < 1e-3


def test_the_columns_that_matter_are_found():
    rows = course(600, 600).assign(Noise=np.random.default_rng(1).normal(size=600))
    views = {"work": ["Grade", "Logins"], "other": ["Support", "Noise"]}
    api.report(api.train(rows, **ROLES, views=views, importance=True, folds=5), out="report")
    found = pd.read_csv("report/tables/importance.csv").set_index("name")
    assert found.index[0] == "Grade"
    assert found.loc["Grade", "share_of_folds_above_0"] == found.loc["work", "share_of_folds_on_top"] == 1
    assert found.loc["Noise", "low"] < 0 < found.loc["work", "low"]
    assert found.loc["work", "fall_in_auc"] > found.loc["Grade", "fall_in_auc"]


def test_a_run_knows_where_it_came_from_and_is_run_again(cli):
    course().to_csv("course.csv", index=False)
    cli("train", *file_arguments("course.csv"), "method=rasco", "classifier=dt", "generator=resample", "seed=3")
    [run] = stored()
    assert run.tags["fewlabel.command"].startswith("fewlabel train dataset=file")
    assert json.loads(run.tags["fewlabel.libraries"])["numpy"] == np.__version__
    Path("course.csv").rename("moved.csv")
    assert "scores are the same" in cli("rerun", run.id, "--data", "moved.csv")
    assert len(stored()) == 1
    assert Store().chosen_experiment(None) == "fewlabel"
    course(seed=1).to_csv("course.csv", index=False)
    assert "not what this run had" in cli("rerun", run.id, fails=True)
    config = next(Path("mlruns").rglob(f"{run.id}/artifacts/config.yaml"))
    config.write_text(config.read_text().replace("fewlabel.Rasco", "os.getcwd"))
    assert "is not run" in cli("rerun", run.id, fails=True)


def test_a_resumed_search_is_reported_by_its_last_winner_with_intervals(cli):
    search = ("train", "-m", "experiment=tune", *QUICK, "generator=resample", "method.n_estimators=range(2,30)")
    for n_trials in (1, 6):
        said = cli(*search, "hydra.sweeper.objectives=pr_auc", f"hydra.sweeper.n_trials={n_trials}")
    by_role = {}
    for run in stored("tune"):
        by_role.setdefault(run.tags.get("tune.role"), []).append(run)
    assert len(by_role["winner"]) == 2
    assert by_role["no_generator"][-1].params["generator"] == "none"
    report = api.report(out="report", metric="pr_auc")
    assert set(report.runs["run_id"]) == {by_role[role][-1].id for role in ("winner", "default", "no_generator")}
    gain = by_role["winner"][-1].metrics["pr_auc"] - by_role["default"][0].metrics["pr_auc"]
    sentence = f"less that of the default settings: {gain:+.3f} (95% interval"
    assert sentence in said
    assert sentence in " ".join(report.findings)
    assert "highest mean" not in " ".join(report.findings)


def test_pair_trends_fall_when_a_link_is_destroyed():
    real = course(2000).assign(Twin=lambda rows: rows["Grade"] + rows.index % 3)[["Grade", "Twin", "Support"]]
    unlinked = real.assign(Twin=np.random.default_rng(0).permutation(real["Twin"]))
    assert describe(real, ["a"], real)["pair_trends"] == pytest.approx(1)
    about = describe(real, ["a"], unlinked)
    assert about["fidelity"] == pytest.approx(1)
    assert about["pair_trends"] < 0.4
