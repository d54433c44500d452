"""Models in MLflow's own layout, so that its UI, registry and server take them."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

import fewlabel
from fewlabel.errors import UserError, unknown
from fewlabel.model import CLASSIFIER_FILE, FACTS_FILE, Model
from fewlabel.tracking.store import Store

_DATA = "data/fewlabel"
_REQUIREMENTS = ["mlflow", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "skops"]


def save_model(folder: Path, classifier: bytes, facts: dict[str, Any], params: dict[str, str]) -> None:
    schema = facts["schema"]
    columns = [*schema["kinds"], *(s["column"] for s in schema["sensitive"] if facts["uses_groups"])]
    # Any type, since the model reads cells as people send them: 3 or 3.0, "85%", "-" or null.
    inputs = Schema([ColSpec(AnyType(), name, required=False) for name in dict.fromkeys(columns)])
    outputs = [
        ColSpec("double", "score"),
        ColSpec("string", "prediction"),
        *[ColSpec("double", "margin")] * facts["uses_groups"],
    ]
    needed = _REQUIREMENTS + ["sslearn"] * params["method"].startswith("sslearn")
    needed += ["xgboost" if sys.platform == "darwin" else "xgboost-cpu"] * (
        "xgboost" in params.get("classifier._target_", "")
    )
    with TemporaryDirectory() as scratch:
        data = Path(scratch, Path(_DATA).name)
        data.mkdir()
        (data / CLASSIFIER_FILE).write_bytes(classifier)
        (data / FACTS_FILE).write_text(json.dumps(facts, ensure_ascii=False), encoding="utf-8")
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="fewlabel.model",
            data_path=str(data),
            signature=ModelSignature(inputs, Schema(outputs)),
            pip_requirements=[f"{name}=={version(name)}" for name in needed],  # inferring them takes seconds
        )


def bundle_code(folder: Path) -> None:
    """Put our source in a saved model, so that it loads where fewlabel is not installed."""
    unneeded = shutil.ignore_patterns("__pycache__", "cli", "conf", "experiment", "generators", "report", "tracking")
    shutil.copytree(Path(fewlabel.__file__).parent, folder / "code" / "fewlabel", ignore=unneeded)
    description = mlflow.models.Model.load(str(folder))
    description.flavors["python_function"]["code"] = "code"
    description.save(str(folder / "MLmodel"))


def log_model(store: Store, experiment_id: str, run_id: str, name: str, folder: Path) -> str:
    """Returns the model's URI."""
    client = store.client
    model_id = client.create_logged_model(experiment_id, re.sub(r"[^\w-]", "_", name), run_id).model_id
    client.log_model_artifacts(model_id, str(folder))
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    return f"models:/{model_id}"


@contextmanager
def downloaded(store: Store, uri: str) -> Iterator[Path]:
    with store.reporting(), TemporaryDirectory() as scratch:
        try:
            folder = mlflow.artifacts.download_artifacts(uri, dst_path=scratch)
        except MlflowException as error:
            if error.error_code not in (
                "RESOURCE_DOES_NOT_EXIST",
                "INVALID_PARAMETER_VALUE",
            ) and "Not a proper" not in str(error):
                raise
            raise unknown(
                "model", uri, [f"models:/{m.name}@champion" for m in store.client.search_registered_models()]
            ) from error
        yield Path(folder)


def load_model(uri: str) -> Model:
    """A model from the store or from a folder. Code that was bundled with it is not run."""
    if Path(uri).is_dir():
        return Model.load(Path(uri, _DATA))
    if not uri.startswith(("models:/", "runs:/")):
        raise UserError(f"'{uri}' is no model. Give a folder, or a name such as models:/course@champion.")
    with downloaded(Store(), uri) as folder:
        return Model.load(folder / _DATA)
