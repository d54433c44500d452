"""A real MLflow server on a real PostgreSQL, started on loopback with the compose file's own command."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from helpers import QUICK, free_port, listening, scores_of, start, stored, wait_for

from fewlabel.data.simulation import simulate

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
        self.port, self.process = free_port(), None
        native = {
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
        self.process = subprocess.Popen(self.command, env=environment, start_new_session=True)
        wait_for(lambda: listening(self.port) or self.process.poll() is not None)

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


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
