"""A real MLflow server on a real PostgreSQL, started on loopback with the compose file's own command."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import optuna
import pytest
import yaml
from helpers import QUICK, free_port, kill_tree, listening, scores_of, start, stored, wait_for
from playwright.sync_api import expect

from fewlabel.data.simulation import simulate
from fewlabel.tracking.store import Store

COMPOSE = Path(__file__).parents[1] / "docker" / "compose.yaml"
SERVICES = yaml.safe_load(COMPOSE.read_text())["services"]


@pytest.fixture
def postgres():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not found:
        pytest.skip("PostgreSQL is not installed")
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        port = free_port()

        def run(program, *arguments):
            subprocess.run(
                [found[-1] / program, *arguments], check=True, user=owner, cwd=folder, stdout=subprocess.DEVNULL
            )

        run("initdb", "-D", "data", "-U", "mlflow", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-D", "data", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "mlflow", "mlflow")
            yield port
        finally:
            run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


class Server:
    def __init__(self, database_port, folder):
        self.port, self.proxy_port, self.process = free_port(), free_port(), None
        native = {
            "${PUBLIC_HOST:-localhost}": f"mlflow.test:{self.proxy_port}",
            "${PUBLIC_ORIGIN:-http://localhost:5000}": f"http://mlflow.test:{self.proxy_port}",
            "0.0.0.0": "127.0.0.1",
            "=5000": f"={self.port}",
            "postgres:5432": f"127.0.0.1:{database_port}",
            "=/artifacts": f"={folder}",
        }
        self.command = [sys.executable, "-m", *SERVICES["mlflow"]["command"]]
        for old, new in native.items():
            self.command = [part.replace(old, new) for part in self.command]
        assert "--host=127.0.0.1" in self.command

    def start(self):
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.process = subprocess.Popen(self.command, env=environment)
        wait_for(lambda: listening(self.port) or self.process.poll() is not None)

    def kill(self):
        kill_tree(self.process)


@pytest.fixture
def server(postgres, tmp_path):
    running = Server(postgres, tmp_path / "served")
    running.start()
    yield running
    running.kill()


def test_every_command_works_on_a_server_that_stops_in_mid_sweep(cli, server):
    os.environ["MLFLOW_TRACKING_URI"] = f"http://someone:hunter2@127.0.0.1:{server.port}"
    sweep = ("train", "-m", *QUICK, "method=cobc", "seed=range(5)")
    process = start(*sweep)
    wait_for(lambda: len(list(Path("served").rglob("details.json"))) >= 2 or process.poll() is not None)
    server.kill()
    said = process.communicate(timeout=120)[0]
    server.start()
    assert process.returncode == 1
    assert "it does not answer" in said
    assert "Traceback" not in said

    said += cli(*sweep)
    runs = stored()
    assert (len(runs), len(scores_of(runs)), stored(finished=False)) == (5, 5, [])
    simulate("student").to_csv("term.csv", index=False)
    said += cli("register") + cli("report", "--out", "report") + cli("ui", "--no-browser")
    said += cli("predict", "models:/student@champion", "term.csv", "--out", "list.csv", "--top", 3)
    assert "Wrote 3 of 344 rows" in said
    tune = ("train", "-m", "experiment=tune", *QUICK, "method=cobc", "method.max_iterations=range(3)")
    said += cli(*tune, "hydra.sweeper.n_trials=1", f"tracking.uri={os.environ['MLFLOW_TRACKING_URI']}")
    assert "1 trials are finished" in cli(*tune, "hydra.sweeper.n_trials=2")

    assert "hunter2" not in said + repr(stored() + stored("tune"))
    assert not [path for path in Path().rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def together(*commands):
    processes = [start(*command) for command in commands]
    said = [process.communicate(timeout=400)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(commands), "\n".join(said)


@pytest.mark.parametrize("where", ["folder", "postgresql", "server"])
def test_commands_that_start_together_store_everything_once(request, where):
    storage = "study.db"
    if where == "postgresql":  # an empty database, at an address that names no driver
        os.environ["MLFLOW_TRACKING_URI"] = (
            f"postgresql://mlflow@127.0.0.1:{request.getfixturevalue('postgres')}/mlflow"
        )
        storage = os.environ["MLFLOW_TRACKING_URI"].removesuffix("mlflow") + "postgres"
    elif where == "server":
        os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{request.getfixturevalue('server').port}"
    together(*[("train", "-m", *QUICK, "method=cobc", "seed=range(3)", "dataset=student,eap2024")] * 2)
    assert (len(stored()), len(scores_of(stored())), stored(finished=False)) == (6, 6, [])
    models = Store().client.search_logged_models([stored()[0].experiment_id])
    assert {model.model_uri for model in models} == {run.tags["model.uri"] for run in stored()}
    together(["register"], ["register"])
    assert sorted(version.name for version in Store().client.search_model_versions()) == ["eap2024", "student"]

    search = ("train", "-m", "experiment=tune", *QUICK, "method.n_estimators=range(2,30)", "generator=none")
    together(*[(*search, "hydra.sweeper.n_trials=5", f"hydra.sweeper.storage={storage}")] * 2)
    address = "sqlite:///study.db" if storage == "study.db" else storage.replace("postgresql", "postgresql+psycopg2")
    [name] = optuna.get_all_study_names(address)
    trials = optuna.load_study(study_name=name, storage=address).trials
    assert sum(trial.state == optuna.trial.TrialState.COMPLETE for trial in trials) == 5
    kinds = sorted(run.tags.get("tune.role", "trial") for run in stored("tune"))
    assert kinds == ["default", *["trial"] * 5, "winner"]


WRITER = """
import sys, time
from fewlabel.tracking.runs import RunRecord, write_run
from fewlabel.tracking.store import Store

store = Store(create=True)
for number in range(15):
    time.sleep(0.5 - time.time() % 0.5)  # so that both log the new dataset at the same moment
    tags = {"fewlabel.key": f"{sys.argv[1]}{number}", "data.fingerprint": str(round(2 * time.time()))}
    write_run(store, "fewlabel", RunRecord("run", "", "data", {}, tags, {}, {}, {}, None))
"""


def test_jobs_that_first_log_a_dataset_together_lose_no_run(postgres):
    os.environ["MLFLOW_TRACKING_URI"] = f"postgresql://mlflow@127.0.0.1:{postgres}/mlflow"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(stored()) == 30


def test_a_sweep_leaves_a_run_that_is_still_being_written(cli):
    sweep = ("train", "-m", *QUICK, "method=supervised")
    paused = "import sys, mlflow; from fewlabel.cli import main; "
    paused += (
        "mlflow.MlflowClient.log_artifacts = lambda *_: print('writing', flush=True) or input(); main(sys.argv[1:])"
    )
    writer = subprocess.Popen(
        [sys.executable, "-c", paused, *sweep], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    next(line for line in writer.stdout if line == "writing\n")
    cli(*sweep)
    assert len(stored(finished=False)) == 1
    kill_tree(writer)
    cli(*sweep)
    assert (len(stored()), stored(finished=False)) == (1, [])


def test_predicting_writes_nothing_to_a_read_only_store(cli):
    cli("train", *QUICK, "method=supervised")
    cli("register")
    simulate("student").to_csv("term.csv", index=False)
    Path("mlruns/.lock").unlink(missing_ok=True)
    before = {path: path.stat().st_mtime_ns for path in Path("mlruns").rglob("*")}
    for path in [Path("mlruns"), Path("mlruns/mlflow.db")]:
        path.chmod(0o555)
    assert "Wrote 344" in cli("predict", "models:/student@champion", "term.csv", "--out", "list.csv")
    assert {path: path.stat().st_mtime_ns for path in Path("mlruns").rglob("*")} == before


def test_the_ui_works_behind_a_proxy(cli, server, page):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")
    cli("train", *QUICK, "method=supervised", f"tracking.uri=http://127.0.0.1:{server.port}")
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    site = f"listen 127.0.0.1:{server.proxy_port}; location / {{ proxy_pass http://127.0.0.1:{server.port}; "
    site += "proxy_set_header Host $http_host; proxy_buffering off; }"
    http = f"http {{ access_log off; {folders} server {{ {site} }} }}"
    Path("nginx.conf").write_text("daemon off; master_process off; pid nginx.pid; events {} " + http)
    proxy = subprocess.Popen([nginx, "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_for(lambda: listening(server.proxy_port), 30)
        page.goto(f"http://mlflow.test:{server.proxy_port}/#/experiments/1/runs?workflowType=machine_learning")
        expect(page.get_by_role("link", name="student-simulated supervised")).to_be_visible(timeout=60_000)
    finally:
        kill_tree(proxy)


def test_a_databases_password_stays_out_of_errors(cli):
    error = cli(
        "report", "--out", "report", "--tracking-uri", "nosuchdb://someone:hunter2@127.0.0.1/mlflow", fails=True
    )
    assert "127.0.0.1/mlflow" in error
    assert "hunter2" not in error


def test_compose_has_no_default_password_and_publishes_on_loopback_only():
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", []))
    if not shutil.which("docker") or subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        pytest.skip("docker compose is not installed")
    command = ["docker", "compose", "-f", COMPOSE, "--profile", "train", "config"]
    os.environ.pop("POSTGRES_PASSWORD", None)
    assert "choose a password" in subprocess.run(command, capture_output=True, text=True).stderr
    assert subprocess.run(command, env=os.environ | {"POSTGRES_PASSWORD": "x"}, capture_output=True).returncode == 0
