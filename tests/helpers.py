import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from fewlabel.config.composer import open_composer
from fewlabel.config.overrides import grid_of
from fewlabel.config.planner import Planner
from fewlabel.courses.simulation import simulate_course
from fewlabel.data.spec import DatasetSpec
from fewlabel.data.table import load_table
from fewlabel.tracking.runs import read_runs
from fewlabel.tracking.store import Store

QUICK = ("dataset=student", "classifier=dt", "generator=none", "cv.folds=2", "n_jobs=1")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals, limits or permissions")
ROLES = {"target": "Outcome", "positive": "dropout", "sensitive": "Gender", "id": "StudentID"}


def planned(*overrides):
    with open_composer() as composer:
        return [run.config for run in Planner(composer).plan(grid_of(overrides, composer, sweep=True))]


def named_table(*overrides):
    return load_table(planned(*overrides)[0].spec)


def file_table(path, **settings):
    return load_table(DatasetSpec(path=str(path), **(ROLES | settings)))


def file_arguments(path, **settings):
    roles = {"path": path} | ROLES | settings
    return [
        "dataset=file",
        "n_jobs=1",
        "tracking.experiment=fewlabel",
        *(f"dataset.{key}={value}" for key, value in roles.items()),
    ]


def stored(experiment="fewlabel", **which):
    return read_runs(Store(), experiment, **which)


def scores_of(runs):
    """Every metric that does not depend on the clock, by run name."""
    return {run.name: {k: v for k, v in run.metrics.items() if "seconds" not in k} for run in runs}


def course(rows=300, labelled=120, seed=0):
    """A made-up course, in which low grades and few logins lead to dropout."""
    random = np.random.default_rng(seed)
    skill = random.normal(size=rows)
    table = pd.DataFrame(
        {
            "StudentID": [f"{7 * i + 3:06}" for i in random.permutation(rows)],
            "Gender": random.choice(["Female", "Male"], rows),
            "Grade": (60 + 12 * skill + random.normal(0, 5, rows)).round(1),
            "Logins": random.poisson(np.exp(2 + 0.4 * skill)),
            "Support": random.choice(["None", "Tutor", "Mentor"], rows),
            "Outcome": np.where(skill + random.normal(0, 0.5, rows) < -0.5, "dropout", "completed"),
        }
    )
    return table.assign(Outcome=table["Outcome"].where(table.index < labelled))


def start(*arguments, **options):
    command = [sys.executable, "-m", "fewlabel", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for one in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                one.kill()
    process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def course_with_tutors(students=200):
    simulate_course(folder := Path("algebra"), students)
    roster = pd.read_csv(folder / "roster.csv")
    roster["Tutor"] = np.array(["North", "north", "../East", None])[roster.index % 4]
    roster["Name"] = [f"Learner {number}" for number in roster.index]
    roster.to_csv(folder / "roster.csv", index=False)
    return folder
