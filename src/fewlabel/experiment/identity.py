"""What makes two runs the same: their config, their data and the code that ran."""

import functools
import hashlib
import json
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from hydra.utils import get_object

import fewlabel
from fewlabel.data.table import Table
from fewlabel.experiment.planner import Cell, flatten

_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "numba", "sdv", "ctgan", "torch")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def code_version() -> str:
    """A hash of the source that computes results, and of the versions of the libraries that it runs on."""
    root = Path(fewlabel.__file__).parent
    files = sorted(file for file in root.rglob("*.py") if file.parent.name not in ("cli", "report"))
    return digest([file.read_text(encoding="utf-8") for file in files], [version(name) for name in _LIBRARIES])


@functools.cache
def _target_version(target: str) -> str:
    """The version of another library, or the source of a user's own module."""
    module = sys.modules[get_object(target).__module__]
    package = sys.modules[module.__name__.split(".")[0]]
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    return f"{getattr(package, '__version__', '')}{hashlib.sha256(source).hexdigest()}"


def run_key(cell: Cell, table: Table) -> str:
    targets = [_target_version(value) for key, value in flatten(cell.config).items() if key.endswith("_target_")]
    # The fingerprint stands for the file, so moving it does not make its runs new.
    anywhere = replace(cell, config=cell.config | {"dataset": cell.config["dataset"] | {"path": None}})
    return digest(anywhere.identity(), cell.tags, table.fingerprint, code_version(), targets)
