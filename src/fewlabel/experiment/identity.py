"""What makes two runs the same: their config, their data and the code that ran."""

import functools
import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path
from pkgutil import resolve_name

import fewlabel
from fewlabel.data.table import Table
from fewlabel.experiment.run_config import RunConfig, flatten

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
    try:
        module = sys.modules[resolve_name(target).__module__]
    except (ImportError, ValueError, AttributeError):  # a class that was defined inside a function
        return ""
    package = sys.modules[module.__name__.split(".")[0]]
    file = Path(getattr(module, "__file__", None) or "")
    source = file.read_bytes() if file.is_file() else b""  # a notebook has none
    return f"{getattr(package, '__version__', '')}{hashlib.sha256(source).hexdigest()}"


def run_key(config: RunConfig, table: Table) -> str:
    targets = [value for key, value in flatten(config.settings()).items() if key.endswith("_target_")]
    # The fingerprint stands for the file, so moving it does not make its runs new.
    settings = config.identity("dataset.path")
    return digest(settings, config.tags, table.fingerprint, code_version(), [_target_version(t) for t in targets])
