"""What users stored with each format opens whole. A fixture is never made again: a new format adds one."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import QUICK, stored

from fewlabel.model import learners
from fewlabel.tracking.models import load_model
from fewlabel.tracking.runs import load_generator
from fewlabel.tracking.store import Store

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def old_store():
    """A store of simulated runs, with `rows.csv` and each model's scores for them in `scores.csv`."""
    with zipfile.ZipFile(FIXTURES / "format-1.zip") as archive:
        archive.extractall()


@pytest.fixture
def wide_store(monkeypatch):
    """Every method and kind of learner, on simulated rows. Returns each model's URI, rows and predictions."""
    with zipfile.ZipFile(FIXTURES / "format-1-wide.zip") as archive:
        archive.extractall()
    monkeypatch.syspath_prepend("mine")
    os.environ["FEWLABEL_TRUST"] = "own_parts.OneRound,own_parts.Sharpened"
    return json.loads(Path("predictions.json").read_text())


def test_every_kind_of_model_predicts_as_it_did(wide_store):
    assert len(wide_store) == 57
    for model in wide_store:
        rows = pd.read_csv(model["rows"], keep_default_na=False, na_values=[""])
        expected = pd.DataFrame(model["expected"])
        pd.testing.assert_frame_equal(load_model(model["uri"]).predict(rows), expected, atol=1e-9, obj=model["name"])


def test_learners_of_an_older_scikit_learn_predict_as_they_did():
    os.environ["FEWLABEL_TRUST"] = "scipy.interpolate._bsplines.BSpline,scipy.interpolate._bsplines._BSpline"
    cases = learners.load((FIXTURES / "scikit-learn-1.9.skops").read_bytes())
    assert len(cases) == 5
    for learner, rows, expected in cases:
        np.testing.assert_allclose(learner.predict_proba(rows), expected, atol=1e-12, err_msg=repr(learner))


def test_a_stored_tvae_draws_the_rows_that_it_drew(wide_store):
    [run] = (run for run in stored() if run.params["generator"] == "tvae")
    assert load_generator(run.id).sample(20, seed=0).to_csv(index=False) == Path("tvae_sample.csv").read_text()


def test_models_give_the_scores_that_they_gave(old_store):
    expected = pd.read_csv("scores.csv")
    assert expected.shape[1] >= 5
    for uri, scores in expected.items():
        np.testing.assert_allclose(load_model(uri).predict(pd.read_csv("rows.csv"))["score"], scores, atol=1e-9)


def test_runs_generators_and_studies_open(cli, old_store):
    runs = stored()
    assert len(load_generator(next(run for run in runs if run.params["generator"] == "tvae").id).sample(5)) == 5
    assert [study.n_trials for study in optuna.get_all_study_summaries("sqlite:///mlruns/optuna.db")] == [2]
    cli("predict", "models:/student@champion", "rows.csv", "--out", "list.csv")
    cli("train", *QUICK, "method=supervised")
    cli("report", "--out", "report")
    assert len(pd.read_csv("report/runs.csv")) == len(runs) + 1
    assert "champion" in cli("register", "--name", "again")


def test_format_2_opens(cli):
    with zipfile.ZipFile(FIXTURES / "format-2.zip") as archive:
        archive.extractall()
    models = json.loads(Path("predictions.json").read_text())
    assert len(models) == 8
    for uri, expected in models.items():
        predicted = load_model(uri).predict(pd.read_csv("rows.csv", keep_default_na=False))
        pd.testing.assert_frame_equal(predicted, pd.DataFrame(expected), atol=1e-9, obj=uri)
    cli("predict", "models:/algebra@champion", "algebra", "--week", 3, "--since", "week3.xlsx", "--out", "list.csv")
    pd.testing.assert_frame_equal(pd.read_csv("list.csv").iloc[:, :3], pd.read_excel("week3.xlsx").iloc[:, :3])
    assert "same method on the labels alone" in cli("report", "--experiment", "fewlabel", "--out", "report")
    assert [study.n_trials for study in optuna.get_all_study_summaries("sqlite:///mlruns/optuna.db")] == [2]


def test_a_newer_format_is_refused(cli, old_store):
    store = Store()
    store.client.set_experiment_tag(store.experiment_id("fewlabel"), "fewlabel.format", "999")
    assert "Upgrade fewlabel" in cli("report", "--experiment", "fewlabel", "--out", "report", fails=True)
    for file in Path("mlruns").rglob("model.json"):
        file.write_text('{"format": 999}')
    assert "Upgrade fewlabel" in cli("predict", "models:/student@champion", "rows.csv", "--out", "list.csv", fails=True)
