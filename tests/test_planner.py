import subprocess
import sys
from pathlib import Path

import pytest
from helpers import QUICK, cells

from fewlabel.experiment.overrides import grid_of


def test_keys_that_do_not_apply_are_dropped_and_equal_cells_merged():
    planned = cells(
        "method=supervised,rasco,auto", "classifier=dt,rf", "generator=none,tvae", "generator.ratio=0.2,0.4"
    )
    assert len(planned) == 2 + 2 * 3 + 3
    assert {cell.choices["generator"] for cell in planned if cell.choices["method"] == "supervised"} == {"none"}
    assert len({cell.name() for cell in planned}) == len(planned)


def test_defaults_for_the_papers_data_and_for_a_users_file():
    [paper], [own] = cells("method=rasco"), cells("dataset=file")
    assert (paper.choices["classifier"], paper.choices["generator"], paper.config["labeled_ratio"]) == (
        "rf",
        "tvae",
        0.1,
    )
    assert (own.choices["method"], own.choices["generator"], own.config["labeled_ratio"]) == ("auto", "none", 1)
    assert cells("dataset=file", "generator=tvae")[0].config["generator"]["epochs"] == 6


def test_the_papers_grids_with_their_controls(cli):
    assert cli("train", "-m", "experiment=tvae_ssl", "--cfg").count("--- #") == 4 * 3 * (5 * 8 * 2 + 5 + 1)
    mooc = cli("train", "-m", "experiment=mooc", "dataset=student", "--cfg")
    assert mooc.count("--- # student") == 6 * (10 + 2)
    assert mooc.count("setred knn") == 6


@pytest.mark.parametrize(
    "text", ["Βαθμός (τελικός)", "a=b", "007", "yes", "it's, 50%", r"C:\data\x.csv", "${oc.env:HOME}"]
)
def test_names_stay_as_typed(text):
    [value] = grid_of([f"dataset.target={text}"], sweep=False)["dataset.target"]
    assert cells(f'dataset.target="{text}"')[0].config["dataset"]["target"] == text == value.replace("\\$", "$")


def test_lists_of_columns():
    expected = {"dataset.drop": [["Age band", "Φύλο"]]}
    assert (
        grid_of(["dataset.drop=[Age band,Φύλο]"], sweep=True)
        == grid_of(["dataset.drop=Age band,Φύλο"], sweep=False)
        == expected
    )


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("method=rasko", "Did you mean 'rasco'"),
        ("experiment=none", "mooc"),
        ("labelled_ratio=0.2", "Did you mean 'labeled_ratio'"),
        ("classifier.depth=3", "classifier.max_depth"),
        ("labeled_ratio=0", "above 0"),
        ("labeled_ratio=half", "got 'half'"),
        ("cv.folds=1", "at least 2"),
        ("n_jobs=0", "n_jobs"),
        ("method.n_estimators=0", "n_estimators"),
        ("classifier.max_depth=-1", "max_depth"),
        ("+classifier.ccp_alpha=1", "ccp_alpha"),
        ("seed=0,1", "Add -m"),
        ("rasco", "KEY=VALUE"),
        ("dataset.path=gone.csv", "no file 'gone.csv'"),
        ("dataset.sensitive=Sex", "Choose from: Gender"),
        ("dataset.positive=maybe", "Choose from: no, yes"),
        ("hydra/launcher=slurm", "MLflow server"),
        ("--fast", "--fast"),
    ],
)
def test_a_wrong_argument_gets_one_line_and_writes_nothing(cli, wrong, message):
    error = cli("train", *QUICK, "method=rasco", wrong, fails=True)
    assert message in error
    assert "\n" not in error
    assert list(Path().iterdir()) == []


def test_help_and_a_mistyped_option_import_nothing_heavy():
    code = "import sys; from fewlabel.cli import main; main(['train', 'method=x']); print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "hydra" in loaded
    assert not loaded & {"numpy", "sklearn", "mlflow", "torch", "optuna"}
