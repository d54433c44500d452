"""What makes two runs the same: their config, their data and the code that ran."""

import ast
import functools
import hashlib
import inspect
import json
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from importlib.util import resolve_name as absolute_name
from pathlib import Path
from pkgutil import resolve_name

import fewlabel
from fewlabel.data.table import Table
from fewlabel.experiment.run_config import RECIPE_GROUPS, RunConfig

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy", "numba", "sdv", "ctgan", "torch")
_INSTALLED = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def code_version() -> str:
    """A hash of the source that computes results, and of the versions of the libraries that it runs on."""
    root = Path(fewlabel.__file__).parent
    files = sorted(file for file in root.rglob("*.py") if file.parent.name not in ("cli", "report", "lists"))
    return digest([file.read_text(encoding="utf-8") for file in files], [version(name) for name in LIBRARIES])


def run_key(config: RunConfig, table: Table, code: dict[str, str]) -> str:
    """`code` is the run's `own_code`."""
    packages = {target.partition(".")[0] for target in targets_in(config.settings())}
    versions = {name: str(getattr(sys.modules.get(name), "__version__", "")) for name in packages}
    # The fingerprint stands for the file, so moving it does not make its runs new.
    settings = config.identity("dataset.path")
    return digest(settings, config.tags, table.fingerprint, code_version(), versions, code)


def targets_in(settings: object) -> Iterator[str]:
    if isinstance(settings, dict):
        yield from [settings["_target_"]] if "_target_" in settings else []
        settings = list(settings.values())
    for inner in settings if isinstance(settings, list) else []:
        yield from targets_in(inner)


def own_code(config: RunConfig) -> dict[str, str]:
    """For each part that is the user's own, a hash of its source and of all their modules that it imports."""
    hashes, settings = {}, config.settings()
    for group in (*RECIPE_GROUPS, "metrics"):
        sources: dict[str, str] = {}
        for target in targets_in(settings[group]):
            with suppress(ImportError, ValueError, AttributeError, OSError, TypeError):  # defined in a function
                defined = resolve_name(target)
                if defined.__module__ == "__main__":  # a script or a notebook, whose other lines are no part of it
                    sources[target] = inspect.getsource(defined)
                else:
                    _add_sources(defined.__module__, sources)
        if sources:
            hashes[f"{group}.code"] = digest(sources)[:8]
    return hashes


def own_file(module: str) -> Path | None:
    """None for a module of Python's, of an installed library, or of ours."""
    package = module.partition(".")[0]
    # The package first, since looking inside a library would import it.
    for name in dict.fromkeys([package, module]):
        try:
            spec = find_spec(name)
        except ImportError, ValueError, AttributeError:
            return None
        if spec is None or package == "fewlabel":
            return None
        place = spec.origin or next(iter(spec.submodule_search_locations or []), "")
        if not Path(place).exists() or any(Path(place).is_relative_to(folder) for folder in _INSTALLED):
            return None
    return Path(place) if place.endswith(".py") else None


def _add_sources(module: str, sources: dict[str, str]) -> None:
    if module in sources or (file := own_file(module)) is None:
        return
    tree = ast.parse(file.read_bytes())
    sources[module] = ast.dump(tree)  # a new comment is no new version
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    imported = [module.rpartition(".")[0]]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = absolute_name("." * node.level + (node.module or ""), package)
            imported += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    for name in filter(None, imported):
        _add_sources(name, sources)
