"""Other people's learners, which are stored with skops: which of them are trusted, and what they need to load."""

import functools
import io
import os
import sys
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module, metadata
from types import ModuleType
from typing import Any

from sklearn.base import BaseEstimator

from fewlabel.errors import UserError, one_line
from fewlabel.model import older_sklearn
from fewlabel.model.skops_files import rewritten

TORCH_DETOUR = "sklearn.externals.array_api_compat.torch"
_ESTIMATOR_PACKAGES = ("sklearn", "sslearn", "xgboost")
_ESTIMATOR_PARTS = (
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn._loss.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
)


class UntrustedError(UserError):
    """The model names code that its user has not vouched for."""


@functools.cache
def skops() -> ModuleType:
    """skops imports every module of scikit-learn, and one of those takes seconds to import torch."""
    sys.modules.setdefault(TORCH_DETOUR, None)  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        if sys.modules[TORCH_DETOUR] is None:
            del sys.modules[TORCH_DETOUR]


def dump(learners: object) -> tuple[bytes, list[str]]:
    """A skops file, and the types in it that skops does not know."""
    content = skops().dumps(learners, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    types = skops().get_untrusted_types(data=content)
    if ours := [name for name in types if name.startswith("fewlabel.")]:
        raise ValueError(f"it holds a {ours[0]}")
    return content, types


def load(content: bytes) -> Any:
    types = skops().get_untrusted_types(data=content)
    vouched_for = os.environ.get("FEWLABEL_TRUST", "").split(",")
    strangers = needing_trust(types)
    if set(strangers) - set(vouched_for):
        raise UntrustedError(
            f"The model runs code from elsewhere. If you trust it, set FEWLABEL_TRUST={','.join(strangers)}"
        )
    try:
        loaded = load_trusted(rewritten(content, older_sklearn.with_current_tree), types)
    except ModuleNotFoundError as error:
        if not any(name.startswith(f"{error.name}.") for name in strangers):
            raise
        raise UserError(f"The model needs the module '{error.name}'. Install it, or put it on PYTHONPATH.") from error
    older_sklearn.add_new_attributes(loaded)
    return loaded


def load_trusted(content: bytes, types: list[str]) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about versions, which `saved_with` answers for
        return skops().load(io.BytesIO(content), trusted=types)


def needing_trust(types: Iterable[str]) -> list[str]:
    """Those types that are neither an estimator of a library that we depend on, nor a known part of one."""
    return [name for name in types if not name.startswith(_ESTIMATOR_PARTS) and not _is_known_estimator(name)]


def _is_known_estimator(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if module.split(".")[0] not in _ESTIMATOR_PACKAGES or module.endswith("__main__"):
        return False
    found = getattr(import_module(module), attribute)
    return isinstance(found, type) and issubclass(found, BaseEstimator)


def library_versions(types: Iterable[str]) -> dict[str, str]:
    """By the name that pip knows it under, the version of each library that these types come from."""
    packages = {name.split(".")[0] for name in types} - {"sklearn", "numpy", "scipy", "builtins"}
    names = ["scikit-learn", "skops"]
    for package in sorted(packages):
        names += _distributions().get(package, [])[:1]
    return {name: metadata.version(name) for name in names}


_distributions = functools.cache(metadata.packages_distributions)


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


@contextmanager
def saved_with(versions: dict[str, str]) -> Iterator[None]:
    """If loading fails, and the installed libraries are not those that saved the model, say what to install."""
    try:
        yield
    except UntrustedError:
        raise
    except Exception as error:  # each library fails in its own way
        changed = {name: version for name, version in versions.items() if _installed(name) != version}
        if not changed:
            if isinstance(error, UserError):
                raise
            raise ValueError(one_line(error)) from error
        found = ", ".join(f"{name} {_installed(name) or 'absent'}" for name in changed)
        wanted = " ".join(f"{name}=={version}" for name, version in changed.items())
        raise UserError(
            f"This model's learner does not load under the installed libraries ({found}): {one_line(error)[:200]}. "
            f"Train it again, or install what it was saved with: pip install {wanted}"
        ) from error
