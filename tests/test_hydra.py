"""Each run's config is what Hydra composes, and a Hydra user's habits work."""

import os
from pathlib import Path

import hydra
import pytest
import yaml
from helpers import QUICK, planned, scores_of, stored
from omegaconf import OmegaConf

from fewlabel.experiment.options import CONF, built_in, built_in_names
from fewlabel.experiment.run_config import GROUPS

FILES = {
    "method/global": "# @package _global_\nlabeled_ratio: 0.3\ncv: {folds: 3}\nmethod: {_target_: fewlabel.CoBC}",
    "method/picky": "# @package _global_\ndefaults:\n  - override /classifier: nb\nmethod: {_target_: fewlabel.CoBC}",
    "classifier/global": "# @package _global_\nseed: 4\nclassifier: {_target_: fewlabel.trees.DecisionTree}",
    "method/own": "_target_: fewlabel.Supervised\nestimator: {_target_: sklearn.naive_bayes.GaussianNB}",
    "method/linked": "_target_: fewlabel.Supervised\nestimator: ${classifier}",
    "size/small": "# @package _global_\ndataset: {max_rows: 100}",
    "experiment/a": "# @package _global_\ntracking: {experiment: a}\nhydra: {sweeper: {params: {seed: '0,1'}}}",
    "experiment/b": "# @package _global_\ntracking: {experiment: b}",
    "study": "defaults: [config, _self_]\nlabeled_ratio: 0.25",
}
MINE = ("train", "--config-dir", "mine")


@pytest.fixture(autouse=True)
def own_files(isolated):
    for name, text in FILES.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", f"{name}.yaml").write_text(text)


def by_hydra(*overrides):
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("config", [f"hydra.searchpath=[file://{Path('mine').resolve()}]", *overrides])
    return OmegaConf.to_container(config, resolve=True)


def shown(cli, *arguments):
    return list(yaml.safe_load_all(cli(*MINE, *arguments, "--cfg", "job", "--resolve")))


@pytest.mark.parametrize(
    "overrides",
    [
        "",
        "dataset=file dataset.path=a.csv generator=copula",
        "dataset=oulad dataset.k=3 method=sslearn/rasco +method.options.max_iterations=2 classifier=sklearn/rf",
        "method=global",
        "method=global dataset=file labeled_ratio=0.5",
        "method=picky",
        "method=rasco classifier=global ++classifier.max_depth=${seed}",
        "method=rasco ~method.n_estimators ~generator ~dataset.views",
        "+size=small tracking.experiment=${dataset.name} dataset.drop=${dataset.late} dataset=mooc",
        "experiment=b +base=5 top_k=${base} method=cobc method.n_estimators=${base}",
        "cv={folds:4}",
    ],
)
def test_a_runs_config_is_what_hydra_composes(cli, overrides):
    assert shown(cli, *overrides.split()) == [by_hydra(*overrides.split())]


def test_each_run_of_a_sweep_is_what_hydra_composes(cli):
    expected = [
        by_hydra(f"dataset={dataset}", f"method={method}", f"classifier={classifier}")
        for dataset in ("file", "student")
        for method in ("global", "rasco")
        for classifier in ("global", "xgb")
    ]
    assert shown(cli, "-m", "dataset=file,student", "method=global,rasco", "classifier=global,xgb") == expected


def test_the_typed_config_holds_all_that_hydra_composed():
    overrides = ("dataset=oulad", "method=cobc", "fairness=equalized_odds", "cv.folds=3")
    expected = by_hydra(*overrides)
    del expected["tracking"]["uri"], expected["predictions"]  # which are not logged
    assert planned(*overrides)[0].settings() == expected


def test_a_deleted_key_has_the_default_that_the_config_gave_it():
    deleted = [f"~{key}" for key, value in by_hydra().items() if key not in GROUPS and value is not None]
    assert planned(*deleted) == planned()


@pytest.mark.parametrize("group", GROUPS)
def test_python_reads_an_option_as_hydra_does(group):
    for name in built_in_names(group):
        if name not in ("file", "course"):  # which set keys outside its group
            assert built_in(group, name).settings == by_hydra(f"{group}={name}")[group]


def test_settings_from_any_file_reach_the_run(cli):
    cli(
        *MINE,
        "dataset=student",
        "generator=none",
        "classifier=dt",
        "method=global",
        "tracking.experiment=${dataset.name}",
    )
    [run] = stored("student")
    assert (run.metrics["folds"], run.metrics["labels_used"]) == (3, round(0.3 * 344))


def test_a_methods_own_estimator_is_the_one_that_runs(cli):
    assert "No run uses classifier: own has an estimator of its own." in cli(*MINE, *QUICK, "method=own")
    cli(*MINE, "-m", *QUICK, "method=supervised,linked", "classifier=nb")
    assert [run.params["classifier"] for run in stored()] == ["GaussianNB", "nb", "nb"]
    own, plain, linked = scores_of(stored()).values()
    assert own == plain == linked


def test_a_sweep_of_classifiers_makes_one_run_of_a_method_that_has_its_own(cli):
    assert len(shown(cli, "-m", "method=own", "classifier=nb,dt")) == 1


def test_a_files_mistyped_key_is_refused_even_for_a_group_that_is_off(cli):
    Path("mine/size/typo.yaml").write_text("# @package _global_\ngenerator: {ratoi: 3}")
    assert "Did you mean 'generator.ratio'" in cli(*MINE, *QUICK, "+size=typo", fails=True)


def test_a_parts_own_seed_is_kept(cli):
    cli("train", "-m", *QUICK, "method=cobc", "+method.random_state=1,2")
    first, second = scores_of(stored()).values()
    assert first != second


def test_a_typed_setting_that_no_run_uses_is_named(cli):
    said = cli("train", *QUICK, "method=supervised", "generator.epochs=3")
    assert "No run uses generator.epochs" in said
    assert said.count("No run uses") == 1


def test_several_experiments_and_several_destinations(cli):
    cli(*MINE, *QUICK, "method=supervised", "experiment=a,b")
    cli(*MINE, "-m", *QUICK, "method=supervised", "tracking.experiment=c,d")
    assert [len(stored(name)) for name in "abcd"] == [2, 1, 1, 1]


def test_globs():
    assert [run.method.name for run in planned("method=glob(co*,exclude=cobc)")] == ["co_forest", "co_training"]
    assert len(planned("dataset=glob(*)")) == len(built_in_names("dataset"))


def test_cfg_and_info(cli):
    os.environ["TERM_NAME"] = "autumn"
    name = "tracking.experiment=${oc.env:TERM_NAME}-${hydra:runtime.choices.method}"
    assert "${oc.env:TERM_NAME}" in cli("train", name, "--cfg", "job")
    assert yaml.safe_load(cli("train", name, "-c", "job", "--resolve", "-p", "tracking.experiment")) == "autumn-auto"
    assert list(yaml.safe_load(cli("train", "--cfg", "hydra"))) == ["hydra"]
    everything = yaml.safe_load(cli("train", "method=cobc", "--cfg", "all", "--resolve"))
    assert (everything["hydra"]["runtime"]["choices"]["method"], everything["seed"]) == ("cobc", 0)
    assert "method: cobc" in cli("train", "method=cobc", "--info", "defaults-tree")
    assert str(Path("mine").resolve()) in cli(*MINE, "--info")
    assert "hunter2" not in cli("train", "tracking.uri=http://someone:hunter2@127.0.0.1:9", "--cfg", "all")


def test_a_primary_config_of_ones_own(cli):
    assert shown(cli, "--config-name", "study")[0]["labeled_ratio"] == 0.25
    Path("own").mkdir()
    Path("own/config.yaml").write_text(
        "defaults: [{dataset: student}, _self_]\nmethod: {_target_: fewlabel.Supervised}\ncv: {folds: 2}\nn_jobs: 1\n"
        "hydra: {mode: MULTIRUN, sweeper: {params: {+seed: '0,1'}}}"
    )
    cli("train", "--config-path", "own")
    assert [run.name for run in stored()] == [f"student-simulated Supervised ratio=0.1 seed={n}" for n in (0, 1)]
    assert "--config-path" in cli("train", "--config-dir", "own", fails=True)


def test_hydras_callbacks_and_folders(cli):
    """Callbacks come from a private module of Hydra, so this fails if that changes."""
    Path("mine/hooks.py").write_text(
        "from hydra.experimental.callback import Callback\n"
        "class Hook(Callback):\n"
        "    def on_multirun_start(self, **_): print('hook started')\n"
        "    def on_job_end(self, **_): print('hook ended')\n"
    )
    said = cli(
        *MINE,
        *QUICK,
        "method=supervised",
        "+hydra.callbacks.own._target_=hooks.Hook",
        "hydra.run.dir=out/${seed}",
        "seed=7",
    )
    assert said.index("hook started") < said.index("hook ended")
    assert Path("out/7").is_dir()
