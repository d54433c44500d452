"""Runs: what they may see, and what they store."""

import dataclasses
import gc
import io
import json
import os
import weakref
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, course, file_arguments, file_table, named_table, planned, scores_of, stored

from fewlabel.config.building import Builder
from fewlabel.data.splits import Protocol, make_folds
from fewlabel.experiment.fold import FoldResult, Predictions, run_fold, synthesize
from fewlabel.experiment.summary import summarise
from fewlabel.tracking.models import load_model
from fewlabel.tracking.runs import load_generator, read_details
from fewlabel.tracking.store import Store


@pytest.mark.parametrize("recipe", ["method=rasco", "method=auto", "method=cobc fairness=equalized_odds"])
def test_test_rows_and_hidden_labels_change_no_model(recipe):
    [config] = planned("dataset=student", "classifier=dt", *recipe.split())
    parts, table = Builder()(config), named_table("dataset=student")
    fold = make_folds(table, config.cv, config.labeled_ratio, config.seed)[0]
    features, y = table.features.copy(), table.y.copy()
    features.loc[fold.test, ["WA1", "Gender"]] = [1000.0, "unseen"]
    unseen = np.append(fold.test, fold.train[fold.y < 0])
    y[unseen] = 1 - y[unseen]
    probe = fold._replace(test=fold.train)  # the model is compared through its scores on the untouched rows
    first, second = (
        run_fold(parts, t, probe, synthesize(parts, t, fold).rows)
        for t in (table, dataclasses.replace(table, features=features, y=y))
    )
    np.testing.assert_array_equal(first.predictions, second.predictions)
    np.testing.assert_array_equal(first.control, second.control)


def test_gaps_are_for_the_positive_class_of_three_with_text_labels():
    outcomes = ["Admit", "Deny", "Waitlist", "Waitlist"] * 20
    course(80).assign(Outcome=outcomes, Gender=["F"] * 40 + ["M"] * 40).to_csv("course.csv", index=False)
    table = file_table("course.csv", positive="Waitlist")
    # Right for F. For M, every Waitlist is called Admit, so half of the selections and all true positives go.
    predicted = np.where((table.groups == "M") & (table.y == 2), 0, table.y)
    folds = make_folds(table, Protocol(2), 1.0, 0)
    seen = [
        Predictions(predicted[rows], *[predicted[rows] / 2] * 2)
        for rows in (folds[0].test, folds[1].test, folds[2].train)
    ]
    metrics = summarise(table, folds, [FoldResult(0, [], p, p) for p in seen], [], planned(*QUICK)[0]).metrics
    assert [metrics[f"pooled_{gap}"] for gap in ("dp_diff", "eo_diff", "eo_diff_mean")] == [0.5, 1, 0.5]


def test_the_readme_sweep_logs_all_that_it_should(cli):
    out = cli("train", "dataset=student,eap2024", "-m", "method=rasco,cobc", "cv.folds=2", "classifier.n_estimators=5")
    runs, store = stored(), Store()
    assert "SIMULATED" in out
    assert "fewlabel ui" in out
    assert len(runs) == 4
    for run, details in zip(runs, read_details(store, runs)):
        assert "simulated" in run.name
        assert run.tags["data.simulated"] == "true"
        assert (run.params["classifier"], run.params["generator"], run.params["generator.epochs"]) == (
            "rf",
            "tvae",
            "6",
        )
        for key in (
            "accuracy",
            "balanced_accuracy",
            "f1_macro",
            "f1_weighted",
            "mcc",
            "roc_auc",
            "dp_diff",
            "eo_diff",
            "eo_diff_mean",
        ):
            by_fold = [metric.value for metric in store.client.get_metric_history(run.id, f"fold_{key}")]
            assert [run.metrics[key], run.metrics[f"{key}_std"]] == pytest.approx(
                [np.mean(by_fold), np.std(by_fold, ddof=1)]
            )
        assert {
            "pooled_dp_diff",
            "pooled_eo_diff",
            "synthetic_fidelity",
            "pseudo_label_accuracy",
            "fit_seconds",
        } <= set(run.metrics)
        assert np.sum(details["confusion"]) == sum(group["rows"] for group in details["groups"]) == details["rows"]
        assert len(load_generator(run.id).sample(7)) == 7
    assert sorted(path.name for path in Path().iterdir()) == ["mlruns"]


def test_results_depend_neither_on_workers_nor_on_sharing_a_generator(cli):
    recipe = (*QUICK, "generator=tvae")
    cli("train", "-m", *recipe, "method=cobc,auto", "n_jobs=2", "tracking.experiment=shared")
    for method in ("cobc", "auto"):
        cli("train", *recipe, f"method={method}", "tracking.experiment=alone")
    assert scores_of(stored("shared")) == scores_of(stored("alone"))


def test_every_classifier_runs_and_its_model_loads(cli):
    classifiers = "rf,hgb,xgb,dt,knn,nb,logistic,majority,sklearn/rf,sklearn/hgb,sklearn/dt"
    cli(
        "train",
        "-m",
        *QUICK,
        "method=self_training",
        "method.max_iter=1",
        f"classifier={classifiers}",
        "tracking.store_rows=true",
    )
    cli(
        "train",
        "-m",
        *QUICK,
        "method=label_spreading,democratic,co_training,sslearn/setred,sslearn/cobc,sslearn/self_training",
        "tracking.store_rows=true",
    )
    rows = named_table(*QUICK).features.head(3)
    assert [len(load_model(run.tags["model.uri"]).predict(rows)) for run in stored()] == [3] * 17
    by_method = {run.params["method"]: run for run in stored()}
    assert "never refits" in by_method["sslearn/setred"].tags["method.known_fault"]
    assert json.loads(by_method["co_training"].tags["method.views"])[1] == ["OCS1", "OCS2", "WA1", "WA2"]


def _contents(blob):
    yield blob
    if zipfile.is_zipfile(io.BytesIO(blob)):
        with zipfile.ZipFile(io.BytesIO(blob)) as archive:
            yield from (archive.read(name) for name in archive.namelist())


def test_no_student_reaches_the_store(cli):
    rows = course()
    rows = rows.assign(StudentID="secret" + rows["StudentID"], Name="Secretname " + rows["StudentID"])
    rows["Grade"] += np.random.default_rng(0).random(300)
    rows.loc[:2, "Gender"] = "Secretgroup"
    rows.to_csv("course.csv", index=False)
    cli(
        "train",
        "-m",
        *file_arguments("course.csv"),
        "cv.folds=2",
        "method=auto,cobc,setred",
        "classifier=dt,knn",
        "generator=tvae,resample",
    )
    cli("register")
    assert all(("model.uri" in run.tags) == (run.params["classifier"] != "knn") for run in stored())
    files = [path for path in Path("mlruns").rglob("*") if path.is_file() and "code" not in path.parts]
    assert not [path for path in files if path.suffix in (".pkl", ".pickle")]
    for path in files:
        for content in _contents(path.read_bytes()):
            assert b"secret0" not in content
            assert not any(word in content.lower() for word in (b"secretname", b"secretgroup"))
            # A column's quantiles and extremes are aggregates. A copy of the rows would hold far more grades.
            assert (
                sum(
                    grade.tobytes() in content or repr(float(grade)).encode() in content
                    for grade in rows["Grade"].to_numpy()
                )
                < 10
            )
    assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"


def test_naive_bayes_is_not_stored_where_a_class_is_one_row(cli):
    cli("train", "-m", *QUICK, "method=supervised", "classifier=nb", "labeled_ratio=0.001,0.2")
    assert ["model.uri" in run.tags for run in stored()] == [False, True]


def test_a_users_own_options(cli):
    for group, text in {
        "dataset": "defaults: [_roles, _self_]\nname: own\npath: course.csv\ntarget: Outcome\npositive: dropout",
        "method": "_target_: my_parts.Eager",
        "classifier": "_target_: sklearn.ensemble.ExtraTreesClassifier\nn_estimators: 3",
        "generator": "_target_: my_parts.Again",
    }.items():
        Path("mine", group).mkdir(parents=True)
        Path("mine", group, "own.yaml").write_text(text)
    Path("mine/my_parts.py").write_text(
        "from fewlabel import Resample, SelfTraining\nclass Again(Resample): pass\n"
        "class Eager(SelfTraining):\n    def _combine(self, probas): return sum(probas) ** 2\n"
    )
    course().to_csv("course.csv", index=False)
    cli(
        "train",
        "--config-dir",
        "mine",
        "dataset=own",
        "method=own",
        "classifier=own",
        "generator=own",
        "cv.folds=2",
        "n_jobs=1",
    )
    predict = ("predict", stored()[0].tags["model.uri"], "course.csv", "--out", "list.csv", "--top", 2)
    assert "FEWLABEL_TRUST=my_parts.Eager" in cli(*predict, fails=True)
    os.environ["FEWLABEL_TRUST"] = "my_parts.Eager"
    cli(*predict)
    assert len(pd.read_csv("list.csv")) == 2
    Path("mine/method/own.yaml").rename("mine/method/rasco.yaml")
    assert "built-in" in cli("train", "--config-dir", "mine", fails=True)


def test_the_first_papers_baselines_on_the_real_mba_file(cli, real_data):
    cli(
        "train",
        "-m",
        "dataset=mba_kaggle",
        "method=supervised",
        "labeled_ratio=1",
        "classifier=rf,hgb,xgb",
        "tracking.models=false",
    )
    found = [run.metrics[name] for run in stored() for name in ("accuracy", "f1_macro")]
    assert found == pytest.approx([0.8294, 0.3949, 0.8213, 0.3966, 0.8210, 0.4029], abs=0.015)


def test_a_command_soon_frees_the_columns_that_pandas_leaves_in_cycles(cli):
    cli("train", *QUICK, "method=supervised", "tracking.models=false")
    gc.collect()
    column = pd.Series(["a", "b"])
    column.str.lower()
    left = weakref.ref(column)
    del column
    _allocated = [[] for _ in range(10_000)]
    assert left() is None
