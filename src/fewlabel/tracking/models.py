"""Models in MLflow's own layout, so that its UI, registry and server take them."""

import math
import re
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import mlflow
from mlflow.entities import LoggedModelOutput, Metric
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import ColSpec, ParamSchema, ParamSpec, Schema

import fewlabel
from fewlabel.errors import UserError, unknown
from fewlabel.tracking.local import DATA, local_model
from fewlabel.tracking.store import Store

if TYPE_CHECKING:
    from fewlabel.model import Model
    from fewlabel.tracking.runs import Run

CARD_FILE = "model_card.md"
CARRIED_TAGS = ("data.simulated", "data.fingerprint")  # from a run to its models and their versions
_SHOWN_SCORES = ("accuracy", "f1_macro", "roc_auc", "pr_auc", "precision_at_k", "pooled_dp_diff", "pooled_eo_diff")
_SHOWN_SETTINGS = ("dataset", "method", "classifier", "generator", "fairness", "labeled_ratio", "seed")
_REQUIREMENTS = ["mlflow", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
# Predicting needs none of these.
_NOT_BUNDLED = ("api.py", "charts", "cli", "conf", "config", "experiment", "generators", "lists", "report", "tracking")
_NO_SUCH_THING = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass
class ModelPackage:
    """A model's files, and what MLflow must know about it."""

    files: dict[str, bytes]
    columns: list[str]
    has_margin: bool
    libraries: dict[str, str]  # the versions of those that it needs beyond the usual ones
    card: str = ""


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def save_model(folder: Path, package: ModelPackage) -> None:
    outputs = [ColSpec("double", "score"), ColSpec("string", "prediction")]
    if package.has_margin:
        outputs.append(ColSpec("double", "margin"))
    lists = [ParamSpec(name, "string", [], (-1,)) for name in ("rename", "units", "blank", "missing", "accept")]
    # No inputs are declared, or MLflow would drop a column whose name is not exact before the model saw it.
    signature = ModelSignature(None, Schema(outputs), ParamSchema([*lists, ParamSpec("decimal", "string", "")]))
    versions = {name: version(name) for name in _REQUIREMENTS} | package.libraries
    # MLflow warns that there is no input example. That would be a student's row.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        data = Path(scratch, Path(DATA).name)
        write_files(data, package.files)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="fewlabel.model",
            data_path=str(data),
            signature=signature,
            metadata={"columns": package.columns},
            pip_requirements=[f"{name}=={number}" for name, number in versions.items()],  # inferring takes seconds
        )
    (folder / CARD_FILE).write_text(package.card, encoding="utf-8")


def bundle_code(folder: Path) -> None:
    """Put our source in a saved model, so that it loads where fewlabel is not installed."""
    unneeded = shutil.ignore_patterns("__pycache__", *_NOT_BUNDLED)
    shutil.copytree(Path(fewlabel.__file__).parent, folder / "code" / "fewlabel", ignore=unneeded)
    description = mlflow.models.Model.load(str(folder))
    description.flavors["python_function"]["code"] = "code"
    description.save(str(folder / "MLmodel"))


def log_model(store: Store, run: Run, name: str, folder: Path) -> str:
    """With the run's main settings and scores, for the UI's table of models. Returns the model's URI."""
    client, now = store.client, int(time.time() * 1000)
    tags, settings = {tag: run.tags[tag] for tag in CARRIED_TAGS}, {key: run.params[key] for key in _SHOWN_SETTINGS}
    model_id = client.create_logged_model(
        run.experiment_id, re.sub(r"[^\w-]", "_", name), run.id, tags, settings
    ).model_id
    client.log_model_artifacts(model_id, str(folder))
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run.id, [LoggedModelOutput(model_id, 0)])
    scores = {key: float(run.metrics.get(key, math.nan)) for key in _SHOWN_SCORES}
    client.log_batch(
        run.id, [Metric(key, value, now, 0, model_id) for key, value in scores.items() if not math.isnan(value)]
    )
    return f"models:/{model_id}"


def is_absent(error: MlflowException) -> bool:
    """Does the error say that what was asked for does not exist?"""
    return error.error_code in _NO_SUCH_THING


def registered_version(store: Store, uri: str) -> tuple[str, str] | None:
    """The name and the number that a URI stands for now, if it is a registered model's."""
    client, address = store.client, uri.removeprefix("models:/").rstrip("/")
    if not uri.startswith("models:/") or not re.search("[@/]", address):
        return None
    if "@" in address:
        name, _, alias = address.rpartition("@")
        return name, str(client.get_model_version_by_alias(name, alias).version)
    name, _, number = address.rpartition("/")
    if not number.isdigit():  # "latest", or a stage
        versions = client.search_model_versions(f"name = {name!r}")
        fitting = [v.version for v in versions if number.lower() in ("latest", v.current_stage.lower())]
        number = str(max(fitting, key=int, default=0))
    return name, number


def _location(store: Store, uri: str) -> str:
    """Where a model's files are. MLflow would look a `models:/` URI up in its process-wide store, not in ours."""
    if found := registered_version(store, uri):
        return store.client.get_model_version_download_uri(*found)
    if uri.startswith("models:/"):
        return store.client.get_logged_model(uri.removeprefix("models:/").rstrip("/")).artifact_location
    return uri


@contextmanager
def finding(store: Store, uri: str) -> Iterator[None]:
    """If the block finds no such model, say which there are."""
    with store.reporting():
        try:
            yield
        except MlflowException as error:
            if not is_absent(error):
                raise
            champions = [f"models:/{model.name}@champion" for model in store.client.search_registered_models()]
            raise unknown("model", uri, champions) from None


@contextmanager
def downloaded(store: Store, uri: str) -> Iterator[Path]:
    with store.reporting(), TemporaryDirectory() as scratch:
        with finding(store, uri):
            folder = mlflow.artifacts.download_artifacts(
                _location(store, uri), dst_path=scratch, tracking_uri=store.uri, registry_uri=store.uri
            )
        yield Path(folder)


# In quotes, so that `inspect.signature` works on this public function, although Model is imported late.
def load_model(uri: str, store: Store | str | None = None) -> "Model":  # noqa: UP037
    """A stored model, whose `predict` takes raw columns. Code that was bundled with it is not run.

    Parameters
    ----------
    uri : str
        Such as `models:/course@champion` or a run's tag `model.uri`; or a model's folder.
    store : Store, str or None, default=None
        The store, or its address. None means `Store()`.

    Returns
    -------
    Model

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> from fewlabel.tracking.models import load_model
    >>> rows = simulate("student")
    >>> [run] = api.train(rows, target="dropout", positive="yes", folds=2)
    >>> list(load_model(run.tags["model.uri"]).predict(rows))
    ['score', 'prediction']
    """
    from fewlabel.model import Model

    if uri == "starter":
        raise UserError("The starter ranks a course folder, and not a table. See docs/courses.md.")
    if Path(uri).is_dir():
        return Model.load(Path(uri, DATA))
    if not uri.startswith(("models:/", "runs:/")):
        raise UserError(f"'{uri}' is no model. Give a folder, or a name such as models:/course@champion.")
    if model := local_model(uri, store.uri if isinstance(store, Store) else store):
        return model
    opened = store if isinstance(store, Store) else Store(store)
    with finding(opened, uri):
        found = registered_version(opened, uri)
    # By its number, in case the alias moves meanwhile.
    with downloaded(opened, "models:/{}/{}".format(*found) if found else uri) as folder:
        model = Model.load(folder / DATA)
    model.origin = {"model": found[0], "version": found[1]} if found else {"model": uri}
    return model
