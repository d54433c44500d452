"""From runs to a champion, and from the champion to a list."""

import io
import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import mlflow
import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import QUICK, course, file_arguments, free_port, kill_tree, listening, posix_only, start, stored, wait_for
from mlflow import MlflowClient, MlflowException

from fewlabel.tracking.models import downloaded
from fewlabel.tracking.registry import champion
from fewlabel.tracking.store import Store

MODEL = "models:/course@champion"
TERM = course(200, seed=1).drop(columns="Outcome")


@pytest.fixture
def registered(cli):
    course().to_csv("course.csv", index=False)
    TERM.to_csv("term.csv", index=False)
    cli("train", *file_arguments("course.csv"), "cv.folds=2")
    cli("register", "--name", "course")


def listed(cli, file="term.csv", *options):
    notes = cli("predict", MODEL, file, "--out", "list.csv", *options)
    return pd.read_csv("list.csv", dtype={"StudentID": str}), notes


def test_the_list(cli, registered):
    ranked, _ = listed(cli)
    assert list(ranked) == ["StudentID", "rank", "score", "prediction", "reason_1", "reason_2", "reason_3"]
    assert sorted(ranked["StudentID"]) == sorted(TERM["StudentID"])
    assert ranked["score"].is_monotonic_decreasing
    top = ranked.head(10).merge(TERM)
    assert set(top["prediction"]) == {"dropout"}
    usual = TERM[["Grade", "Logins"]].quantile(0.5, interpolation="lower")
    for student in top.to_dict("records"):
        assert student["reason_1"] in [
            f"{name} is {student[name]:g}, below the class median of {median:g}" for name, median in usual.items()
        ]
    assert top["Grade"].mean() < 50

    TERM.iloc[:, ::-1].rename(columns=str.upper).assign(Extra=1).drop(columns="GENDER").to_excel(
        "term.xlsx", index=False
    )
    pd.testing.assert_frame_equal(listed(cli, "term.xlsx", "--top", 5)[0].iloc[:, :5], ranked.iloc[:5, :5])


def test_a_bad_request_names_its_cause_and_keeps_the_old_list(cli, registered):
    Path("list.csv").write_text("old")
    TERM.drop(columns="Logins").to_csv("short.csv", index=False)
    assert "'Logins', which is missing" in cli("predict", MODEL, "short.csv", "--out", "list.csv", fails=True)
    assert MODEL in cli("predict", "models:/curse@champion", "term.csv", "--out", "list.csv", fails=True)
    assert "is the input file" in cli("predict", MODEL, "term.csv", "--out", "./term.csv", fails=True)
    next(Path("mlruns").rglob("code")).parent.joinpath("data/fewlabel/arrays.npz").write_bytes(b"junk")
    assert "damaged" in cli("predict", MODEL, "term.csv", "--out", "list.csv", fails=True)
    assert Path("list.csv").read_text() == "old"


def test_cells_that_look_like_formulas_stay_text(cli, registered):
    TERM.head(3).assign(StudentID=["=1+1", "@SUM(A1)", "007"]).to_csv("term.csv", index=False)
    assert set(listed(cli)[0]["StudentID"]) == {"'=1+1", "'@SUM(A1)", "007"}
    cli("predict", MODEL, "term.csv", "--out", "list.xlsx")
    ids = openpyxl.load_workbook("list.xlsx").active["A"][1:]
    assert {(cell.value, cell.data_type) for cell in ids} == {("=1+1", "s"), ("@SUM(A1)", "s"), ("007", "s")}


def test_a_moved_store_loses_nothing(cli, registered, monkeypatch):
    before = listed(cli, "term.csv", "--top", 3)[0]
    Path("new place").mkdir()
    for name in ("mlruns", "term.csv"):
        shutil.move(name, "new place")
    monkeypatch.chdir("new place")
    pd.testing.assert_frame_equal(listed(cli, "term.csv", "--top", 3)[0], before)
    cli("train", *QUICK, "method=supervised")
    assert not Path("../mlruns").exists()


def test_the_model_loads_without_fewlabel_torch_or_sdv(cli, registered):
    with downloaded(Store(), MODEL) as source:
        folder = shutil.copytree(source, Path("model"))
    assert not any(name in (folder / "requirements.txt").read_text() for name in ("fewlabel", "torch", "sdv"))
    assert "Same method, no pool" in (folder / "model_card.md").read_text()
    code = (
        "import sys\n"
        "class Absent:\n"
        "    def find_spec(name, *_):\n"
        "        if name in ('torch', 'sdv', 'hydra', 'shap', 'pooch', 'optuna', 'skops'):\n"
        "            raise ModuleNotFoundError(name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        "import mlflow, pandas\n"
        "scores = mlflow.pyfunc.load_model('model').predict(pandas.read_csv('term.csv', na_filter=False))['score']\n"
        "print(sys.modules['fewlabel'].__file__, scores.max())"
    )
    source, best = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout.split()
    assert "/code/fewlabel/" in source
    assert float(best) == pytest.approx(listed(cli, "term.csv", "--top", 1)[0]["score"][0])


def test_the_served_model_answers_json_and_csv_as_predict_does(cli, registered):
    rows = TERM.head(20).assign(
        Logins=lambda t: t["Logins"].mask(t.index == 0), Support=lambda t: t["Support"].mask(t.index == 1)
    )
    rows.to_csv("term.csv", index=False)
    expected, port = rows[["StudentID"]].merge(listed(cli)[0]), free_port()
    environment = {"MLFLOW_TRACKING_URI": Store().uri, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        MODEL,
        "--host",
        "127.0.0.1",
        "-p",
        str(port),
        "--env-manager",
        "local",
    ]
    server = subprocess.Popen(command, env=os.environ | environment)
    try:
        wait_for(lambda: listening(port) or server.poll() is not None)
        next_term = rows.rename(columns={"Grade": "Mark", "Logins": "LOGINS (3407)"}).to_json(orient="records")
        bodies = [
            ("text/csv", rows.to_csv(index=False)),
            ("application/json", f'{{"dataframe_records": {rows.to_json(orient="records")}}}'),
            ("application/json", f'{{"dataframe_split": {rows.to_json(orient="split")}}}'),
            ("application/json", f'{{"dataframe_records": {next_term}, "params": {{"rename": ["Mark=Grade"]}}}}'),
        ]
        for kind, body in bodies:
            request = urllib.request.Request(
                f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": kind}
            )
            answer = pd.DataFrame(
                json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))["predictions"]
            )
            np.testing.assert_allclose(answer["score"], expected["score"])
            assert list(answer["prediction"]) == list(expected["prediction"])
    finally:
        kill_tree(server)


def test_each_datasets_best_run_wins_and_keeps_its_title(cli):
    cli("train", "-m", *QUICK, "dataset=student,eap2024", "method=rasco,self_training")
    cli("train", *QUICK, "method=supervised", "classifier=logistic", "labeled_ratio=1")
    assert "compared 2 of 3 runs" in cli("register", "--name", "best")
    best = max(
        (run for run in stored() if run.params["dataset"] == "student" and "ratio=0.1" in run.name),
        key=lambda run: run.metrics["f1_macro"],
    )
    assert champion(Store(), "best-student").run.id == best.id
    assert champion(Store(), "best-eap2024").run.params["dataset"] == "eap2024"
    cli("train", *QUICK, "method=supervised", "labeled_ratio=0.05", "tracking.experiment=worse")
    assert "stays" in cli("register", "--experiment", "worse", "--name", "best-student")
    assert champion(Store(), "best-student").run.id == best.id


def test_constraints_and_constant_models(cli):
    cli("train", "-m", *QUICK, "method=supervised", "classifier=majority")
    assert "same score" in cli("register", fails=True)
    cli("train", "-m", *QUICK, "method=supervised", "classifier=dt,nb,logistic")
    fairest = min(stored()[1:], key=lambda run: run.metrics["eo_diff"])
    assert "over 0" in cli("register", "--max", "eo_diff=0", fails=True)
    assert "Unknown metric" in cli("register", "--metric", "f2", fails=True)
    cli("register", "--max", f"eo_diff={fairest.metrics['eo_diff'] + 1e-6:f}")
    assert champion(Store(), "student").run.id == fairest.id


def test_under_fairness_the_list_is_ranked_by_margin(cli):
    rows = course(1500, 200)
    rows.assign(Gender=np.where(rows["Grade"] + rows["Logins"] % 5 * 9 < 75, "A", "B")).to_csv(
        "course.csv", index=False
    )
    cli("train", *file_arguments("course.csv"), "cv.folds=2", "fairness=demographic_parity")
    cli("register", "--name", "course")
    ranked = listed(cli, "course.csv", "--top", 400)[0]
    assert ranked["margin"].is_monotonic_decreasing
    assert not ranked["score"].is_monotonic_decreasing
    assert "used at prediction time" in Store().client.get_model_version_by_alias("course", "champion").description
    groups = pd.read_csv(io.StringIO(mlflow.artifacts.load_text(f"{stored()[0].artifact_uri}/groups.csv")))
    assert groups["share_of_top_k"].sum() == pytest.approx(1, abs=1e-3)


def test_the_ui_serves_the_runs_table_on_loopback(cli):
    assert "no runs yet" in cli("ui", fails=True)
    cli("train", *QUICK, "method=supervised")
    port = free_port()
    ui = start("ui", "--no-browser", "--port", port)
    try:
        assert f"http://127.0.0.1:{port}/#/experiments/1/runs" in ui.stdout.readline()
        assert len(mlflow.MlflowClient(f"http://127.0.0.1:{port}").search_runs(["1"])) == 1
    finally:
        ui.kill()  # even so, its server must stop
        print(ui.communicate(timeout=60)[0])  # shown on failure: it says if the server stopped
    wait_for(lambda: not listening(port), 30)


@pytest.mark.parametrize("folder", ["My%20Course", pytest.param("Which?", marks=posix_only), "50% #1 é"])
def test_a_store_lives_in_a_folder_of_any_name(cli, folder, monkeypatch, tmp_path):
    Path(folder).mkdir()
    monkeypatch.chdir(folder)
    course().to_csv("course.csv", index=False)
    search = ("experiment=tune", "method=cobc", "classifier=dt", "method.n_estimators=range(2,4)", "generator=none")
    cli("train", *file_arguments("course.csv"), "cv.folds=2", *search, "hydra.sweeper.n_trials=1")
    cli("register", "--name", "course")
    cli("report", "--out", "report")
    assert (
        len(
            listed(cli, "course.csv", "--top", 2, "--tracking-uri", f"sqlite:///{tmp_path / folder}/mlruns/mlflow.db")[
                0
            ]
        )
        == 2
    )
    assert [path.name for path in tmp_path.iterdir()] == [folder]


def test_register_survives_another_command_that_adds_the_alias_at_that_moment(cli, monkeypatch):
    cli("train", *QUICK, "method=cobc")
    set_alias = MlflowClient.set_registered_model_alias

    def lose_the_race(client, name, alias, version):
        is_new = alias not in client.get_registered_model(name).aliases
        set_alias(client, name, alias, version)
        if is_new:
            raise MlflowException("duplicate key value violates unique constraint")

    monkeypatch.setattr(MlflowClient, "set_registered_model_alias", lose_the_race)
    assert "champion is now version 1" in cli("register")
    assert int(Store().client.get_model_version_by_alias("student", "champion").version) == 1
