"""Where a run came from."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from fewlabel.errors import redact
from fewlabel.experiment.identity import LIBRARIES

COMMAND_TAG, LIBRARIES_TAG, COMMIT_TAG = "fewlabel.command", "fewlabel.libraries", "mlflow.source.git.commit"
_OTHERS = ("mlflow", "hydra-core", "optuna", "sslearn", "xgboost", "xgboost-cpu", "polars")


def provenance(command: str) -> dict[str, str]:
    """Tags with the command, the versions of the libraries, and the commit of the working folder if it has one."""
    versions = {"python": platform.python_version()}
    for name in (*LIBRARIES, *_OTHERS):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    tags = {COMMAND_TAG: redact(command), LIBRARIES_TAG: json.dumps(versions)}
    # Outside a repository, the code that ran may still be a checkout of ours.
    package = Path(__file__).parents[1]
    for folder in [Path.cwd(), *([package] if package.parent.name == "src" else [])]:
        with suppress(OSError, subprocess.SubprocessError):
            describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            found = subprocess.run(describe, cwd=folder, capture_output=True, text=True, check=True, timeout=10)
            commit, _, dirty = found.stdout.strip().partition("-")
            return tags | {COMMIT_TAG: commit, "mlflow.source.git.dirty": str(bool(dirty)).lower()}
    return tags
