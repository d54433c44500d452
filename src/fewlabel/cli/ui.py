"""Open the runs table in MLflow's UI, served to this machine only."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress

from fewlabel.cli import console
from fewlabel.errors import UserError, redact

_HOST = "127.0.0.1"
_POLL_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="NAME", help="by default, that of the latest run")
    parser.add_argument("--port", type=int, help="by default 5000, or a free one if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(options: argparse.Namespace) -> None:
    from fewlabel.tracking.registry import complete_versions
    from fewlabel.tracking.store import Store, StoreError
    from fewlabel.tracking.view import runs_page

    store = Store(options.tracking_uri)
    experiment = store.experiment_id(store.chosen_experiment(options.experiment))
    page = runs_page(store, str(experiment))
    if store.is_server:
        _show(redact(store.uri).rstrip("/") + page, options.no_browser)
        return
    port = _free_port(options.port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_BACKEND_STORE_URI": store.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the server too, as Ctrl-C does
    quiet = subprocess.DEVNULL
    server = subprocess.Popen(
        [sys.executable, "-m", "fewlabel.cli.ui_server", *command, "--no-serve-artifacts"],
        env=os.environ | settings,
        cwd=store.folder,
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,  # so that it outlives a closed terminal long enough to stop the server
    )
    try:
        while server.poll() is None and not _answers(port):
            time.sleep(0.2)
        if server.poll() is None:
            _show(f"http://{_HOST}:{port}{page}", options.no_browser)
            console.say("Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            while server.poll() is None:
                with suppress(StoreError):  # a version that is registered in the UI gets its card
                    complete_versions(store)
                time.sleep(_POLL_SECONDS)
            if server.returncode > 0:
                raise UserError(f"MLflow's server stopped. To see why, run: mlflow ui --backend-store-uri {store.uri}")
    finally:
        server.communicate()  # closing its input stops it


def _show(address: str, no_browser: bool) -> None:
    console.say(f"The runs are at {address}")
    if not no_browser:
        webbrowser.open(address)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [5000, 0]:
        with suppress(OSError, OverflowError):
            if port and _answers(port):  # on macOS and Windows, binding succeeds beside a program on all addresses
                continue
            with socket.create_server((_HOST, port)) as probe:
                return int(probe.getsockname()[1])
    raise UserError(f"Port {wanted} cannot be used. Choose another with --port.")
