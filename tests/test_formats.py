"""What users stored with each format opens whole. A fixture is never made again: a new format adds one."""

import zipfile
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import QUICK, stored

from fewlabel.tracking.models import load_model
from fewlabel.tracking.runs import load_generator
from fewlabel.tracking.store import Store


@pytest.fixture(params=sorted((Path(__file__).parent / "fixtures").glob("format-*.zip")), ids=lambda path: path.stem)
def old_store(request):
    """A store of simulated runs, with `rows.csv` and each model's scores for them in `scores.csv`."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall()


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


def test_a_newer_format_is_refused(cli, old_store):
    store = Store()
    store.client.set_experiment_tag(store.experiment_id("fewlabel"), "fewlabel.format", "999")
    assert "Upgrade fewlabel" in cli("report", "--experiment", "fewlabel", "--out", "report", fails=True)
    for file in Path("mlruns").rglob("model.json"):
        file.write_text('{"format": 999}')
    assert "Upgrade fewlabel" in cli("predict", "models:/student@champion", "rows.csv", "--out", "list.csv", fails=True)
