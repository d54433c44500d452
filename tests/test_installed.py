"""The wheel, used from outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import QUICK, stored

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_all_that_the_commands_need(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("site")
    assert {path.name.split("-")[0] for path in Path("site").iterdir()} == {"fewlabel", "hydra_plugins"}
    assert Path("site/fewlabel/py.typed").exists()
    commands = [
        ["train", *QUICK, "method=supervised", "classifier=logistic"],
        ["report", "--out", "report"],
        ["register"],
    ]
    code = (
        "from fewlabel.cli import main; from fewlabel.experiment.options import CONF\n"
        f"print(CONF); raise SystemExit(sum(map(main, {commands})))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": "site"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(tmp_path / "site" / "fewlabel" / "conf"))
    assert len(stored()) == 1


def test_a_command_that_trains_a_network_ends_quietly():
    train = ["train", *QUICK, "method=mean_teacher", "method.steps=2"]
    done = subprocess.run([sys.executable, "-m", "fewlabel", *train], capture_output=True, text=True, check=True)
    assert "leaked" not in done.stderr


def test_the_door_of_a_checkout():
    done = subprocess.run([sys.executable, "-m", "src.train", "--options"], cwd=ROOT, capture_output=True, text=True)
    assert "sslearn/rasco" in done.stdout
