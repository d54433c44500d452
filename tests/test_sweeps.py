"""Sweeps survive: failures, kills, full disks, each other, and a cluster's launcher."""

import errno
import os
import signal
from pathlib import Path

import mlflow
import optuna
import pytest
from helpers import QUICK, course, file_arguments, named_table, posix_only, scores_of, start, stored, wait_for

from fewlabel.cli import main
from fewlabel.data.splits import Protocol, make_folds
from fewlabel.experiment.workers import worker_count
from fewlabel.tracking.store import Store

SWEEP = ("train", "-m", *QUICK, "method=cobc", "seed=range(6)")


def test_finished_runs_are_skipped_until_forced_or_their_data_changes(cli):
    course().to_csv("course.csv", index=False)
    sweep = ("train", "-m", *file_arguments("course.csv"), "cv.folds=2", "method=supervised")
    cli(*sweep)
    assert "Skipping 1 of 2" in cli(*sweep, "seed=0,1")
    assert "Skipping" not in cli(*sweep, "force=true")
    course(seed=1).to_csv("course.csv", index=False)
    assert "Skipping" not in cli(*sweep)
    assert len(stored()) == 4


@posix_only
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_sweep_resumes_to_the_same_results(cli, stop):
    # A test run in the background inherits an ignored Ctrl-C, which a terminal would not have.
    process = start(*SWEEP, "n_jobs=2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: len(list(Path("mlruns").glob("artifacts/*/artifacts/details.json"))) >= 2)
    process.send_signal(getattr(signal, stop))
    output = process.communicate(timeout=60)[0]  # returns only once the workers have gone too
    assert process.returncode != 0
    assert "Traceback" not in output
    assert 0 < len(stored()) < 6
    assert "Skipping" in cli(*SWEEP)
    cli(*SWEEP, "tracking.experiment=unbroken")
    assert (len(stored()), stored(finished=False)) == (6, [])
    assert scores_of(stored()) == scores_of(stored("unbroken"))


def test_a_full_disk_leaves_nothing_that_passes_for_finished(cli, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(mlflow.MlflowClient, "log_artifacts", full)
        assert "No space left" in cli(*SWEEP, fails=True)
    assert stored() == stored(finished=False) == []


@posix_only
def test_a_database_that_cannot_grow_ends_in_one_line_and_resumes(cli):
    import resource

    sweep = ("train", "-m", *QUICK, "method=supervised", "tracking.models=false")
    cli(*sweep)
    size = Path("mlruns/mlflow.db").stat().st_size
    process = start(*sweep, "seed=range(9)", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    output = process.communicate()[0]
    assert output.splitlines()[-1].startswith("Error: Cannot use the MLflow store")
    assert not any(noise in output for noise in ("Traceback", "INSERT"))
    assert "Skipping" in cli(*sweep, "seed=range(9)")
    assert (len(stored()), stored(finished=False)) == (9, [])


def test_a_failing_run_does_not_stop_the_others(cli):
    course().to_csv("course.csv", index=False)
    # Naive Bayes with three priors for two classes passes every check, and fails when it is fitted.
    arguments = (*file_arguments("course.csv,gone.csv"), "cv.folds=2", "method=supervised", "classifier=nb")
    error = cli("train", "-m", *arguments, "+classifier.priors=[0.2,0.3,0.5],[0.5,0.5]", fails=True)
    assert "3 of 4 runs failed" in error
    assert "no file 'gone.csv'" in error
    assert "Number of priors" in error
    assert len(stored()) == 1


def test_sweeps_started_at_once_on_a_new_store_all_succeed():
    processes = [start("train", *QUICK, "method=supervised", f"seed={seed}") for seed in range(3)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 3, outputs
    assert len(stored()) == 3


def test_submitits_launcher_gives_a_local_runs_results(cli, capsys):
    sweep = (*SWEEP, "seed=0,1,2")
    assert main([*sweep, "hydra/launcher=submitit_local", "hydra.sweeper.runs_per_job=2"]) == 0
    said = capsys.readouterr()
    assert "3 runs in 2 jobs" in said.out
    assert "3.0/3 runs" in said.err  # the progress bar heard from both
    cli(*sweep, "tracking.experiment=local")
    assert scores_of(stored()) == scores_of(stored("local"))


def test_a_job_keeps_to_the_cores_that_it_was_given():
    assert worker_count(64, cores=3) == 3
    os.environ["SLURM_CPUS_PER_TASK"] = "1"
    assert worker_count(-1) == 1


TUNE = ("train", "-m", "experiment=tune", *QUICK, "method=rasco", "method.max_iterations=1")


def trials_of(experiment):
    return [run for run in stored(experiment) if run.tags["fewlabel.kind"] == "trial"]


def test_tuning_resumes_to_the_trials_of_an_unbroken_study(cli):
    search = (
        *TUNE,
        "method.n_estimators=range(2,9)",
        "classifier.max_depth=tag(log,int(interval(1,9)))",
        "classifier=dt,sklearn/dt",
    )
    cli(*search, "hydra.sweeper.n_trials=2")
    assert "2 trials are finished" in cli(*search, "hydra.sweeper.n_trials=4")
    cli(*search, "hydra.sweeper.n_trials=4", "tracking.experiment=unbroken")
    assert len(trials_of("tune")) == 4
    assert scores_of(trials_of("tune")) == scores_of(trials_of("unbroken"))
    assert [s.n_trials for s in optuna.get_all_study_summaries("sqlite:///mlruns/optuna.db")] == [4, 4]


def test_tuning_the_generator_for_two_objectives(cli):
    out = cli(*TUNE, "generator=tvae", "hydra.sweeper.n_trials=3", "hydra.sweeper.objectives=[f1_macro,pooled_eo_diff]")
    assert "Pareto front" in out
    [parent] = {run.tags["mlflow.parentRunId"] for run in stored("tune")}
    client = Store().client
    assert {"history.svg", "importance.svg", "pareto.svg"} <= {file.path for file in client.list_artifacts(parent)}
    assert {"holdout_winner_f1_macro", "holdout_default_f1_macro"} <= set(client.get_run(parent).data.metrics)
    assert len({run.params["generator.ratio"] for run in trials_of("tune")}) == 3
    assert "champion" in cli("register")


def test_the_search_never_sees_the_held_out_rows():
    table = named_table("dataset=student")
    held = make_folds(table, Protocol(holdout=0.2, score_holdout=True), 0.1, 0)[0].test
    assert len(held) == pytest.approx(0.2 * 344, abs=1)
    for fold in make_folds(table, Protocol(holdout=0.2), 0.1, 0):
        assert not set(held) & {*fold.train, *fold.test}
