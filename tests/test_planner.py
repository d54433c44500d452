import subprocess
import sys
from pathlib import Path

import pytest
from helpers import QUICK, planned


def test_keys_that_do_not_apply_are_dropped_and_equal_runs_merged():
    runs = planned("method=supervised,rasco,auto", "classifier=dt,rf", "generator=none,tvae", "generator.ratio=0.2,0.4")
    assert len(runs) == 2 + 2 * 3 + 3
    assert {run.generator.name for run in runs if run.method.name == "supervised"} == {"none"}
    assert len({run.name() for run in runs}) == len(runs)


def test_defaults_for_the_papers_data_and_for_a_users_file():
    [paper], [own] = planned("method=rasco"), planned("dataset=file")
    assert (paper.classifier.name, paper.generator.name, paper.labeled_ratio) == ("rf", "tvae", 0.1)
    assert (own.method.name, own.generator.name, own.labeled_ratio) == ("auto", "none", 1)
    assert planned("dataset=file", "generator=tvae")[0].generator.settings["epochs"] == 6


def test_the_papers_grids_with_their_controls(cli):
    assert cli("train", "-m", "experiment=tvae_ssl", "--cfg").count("--- #") == 4 * 3 * (5 * 8 * 2 + 5 + 1)
    mooc = cli("train", "-m", "experiment=mooc", "dataset=student", "--cfg")
    assert mooc.count("--- # student") == 6 * (10 + 2)
    assert mooc.count("setred knn") == 6


@pytest.mark.parametrize(
    "text", ["Βαθμός (τελικός)", "a=b", "007", "yes", "it's, 50%", r"C:\data\x.csv", "end\\", "$5 {a}"]
)
def test_names_stay_as_typed(text):
    assert planned(f'dataset.target="{text}"')[0].spec.target == text
    if "," not in text:
        assert planned(f"dataset.target={text}")[0].spec.target == text


def test_a_backslash_keeps_an_interpolation_as_text():
    assert planned(r"dataset.target=Fee \${USD}")[0].spec.target == "Fee ${USD}"


def test_lists_of_columns(cli):
    assert planned("dataset.drop=[Age band,Φύλο]")[0].spec.drop == ("Age band", "Φύλο")
    assert "- Age band\n- Φύλο" in cli("train", "dataset.drop=Age band,Φύλο", "--cfg", "job", "-p", "dataset.drop")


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
        ("+metrics.x=1", "metrics.x needs a function"),
        ("+cv.x=1", "Unknown key 'cv.x'"),
        ("+dataset.x=1", "Unknown key 'dataset.x'"),
        ("+tracking.x=1", "Unknown key 'tracking.x'"),
        ("+dataset.k=1", "belong to dataset=oulad"),
        ("+hydra.sweeper.x=1", "hydra.sweeper"),
        ("tracking.experiment=${hydra:job.num}", "one Hydra job holds many runs"),
        ("cv=3", "cv"),
        ("~method", "needs a method"),
        ("~nothing", "Unknown key 'nothing'"),
        ("seed=${nothing}", "'nothing' not found"),
        ("dataset.target=???", "Missing mandatory value"),
        ("--resolve", "--cfg"),
        ("--config-name=absent", "absent"),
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


def test_a_scikit_learn_classifiers_settings_are_checked_before_the_run(cli):
    """This goes through a private method of scikit-learn, so it fails if that changes."""
    error = cli("train", *QUICK, "method=rasco", "classifier=sklearn/dt", "classifier.max_depth=-1", fails=True)
    assert error.startswith("Error: classifier: The 'max_depth' parameter")
    assert list(Path().iterdir()) == []
