"""A fitted model as it is stored and shared: it takes raw columns, and is saved without pickle."""

import functools
import json
import os
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.naive_bayes import GaussianNB

from fewlabel.data.schema import Schema
from fewlabel.errors import UserError
from fewlabel.recipe.classifier import Assessment, FewLabelClassifier

FORMAT = 1
CLASSIFIER_FILE, FACTS_FILE = "classifier.skops", "model.json"

_ROWS = {"_fit_X", "X_", "X_train_", "support_vectors_", "rows_"}  # where estimators keep their training rows
_ROW_LABELS = {"transduction_", "labeled_iter_", "_sample_weight"}  # one value a row, which predicting never reads
_ESTIMATOR_PACKAGES = ("fewlabel", "sklearn", "sslearn", "xgboost")
_PARTS = (
    "fewlabel.methods.member.Member",
    "fewlabel.methods.sslearn_peer.PeerMember",
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn._loss.",
    "sklearn.ensemble._hist_gradient_boosting.",
    "sklearn.metrics._dist_metrics.",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
)


@dataclass
class Model:
    classifier: FewLabelClassifier
    facts: dict[str, Any]  # the schema, the training rows' profile, `simulated` and `calibrated`

    @property
    def schema(self) -> Schema:
        return Schema.from_dict(self.facts["schema"])

    def assess(self, raw: pd.DataFrame) -> tuple[pd.DataFrame, Assessment]:
        """The rows' features, and what the classifier makes of them."""
        features = self.schema.features(raw)
        groups = None if self.classifier.fairness_ is None else list(self.schema.audits(raw).values())[-1]
        return features, self.classifier.assess(features, groups)

    def outputs(self, assessment: Assessment) -> pd.DataFrame:
        classes = np.array(self.schema.classes, dtype=object)[self.classifier.classes_]
        columns = {"score": assessment.proba[:, self.classifier.positive_], "prediction": classes[assessment.predicted]}
        return pd.DataFrame(columns | ({} if self.classifier.fairness_ is None else {"margin": assessment.margin}))

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """`score` and `prediction` for each raw row; under group thresholds, `margin` too."""
        return self.outputs(self.assess(model_input)[1]).set_axis(model_input.index)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        try:
            facts = json.loads((folder / FACTS_FILE).read_text(encoding="utf-8"))
            if facts["format"] > FORMAT:
                raise UserError(f"This model has format {facts['format']}. Upgrade fewlabel to open it.")
            types = _skops().get_untrusted_types(file=folder / CLASSIFIER_FILE)
            if foreign := [name for name in types if not _is_trusted(name)]:
                raise UserError(
                    f"The model runs code from elsewhere. If you trust it, set FEWLABEL_TRUST={','.join(foreign)}"
                )
            return cls(_skops().load(folder / CLASSIFIER_FILE, trusted=types), facts)
        except UserError:
            raise
        except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(f"The model is damaged, or is not a fewlabel model: {error}") from error


def _load_pyfunc(path: str) -> Model:
    """MLflow calls this, by name, to load the model."""
    if "mlflow.pyfunc.scoring_server.app" in sys.modules:
        # MLflow's server would read the category "None" of a CSV as a blank, and has no setting against it.
        server: Any = sys.modules["mlflow.pyfunc.scoring_server"]
        server.parse_csv_input = lambda csv_input, schema=None: pd.read_csv(csv_input, dtype=str, na_filter=False)
    return Model.load(Path(path))


@functools.cache
def _skops() -> Any:
    """skops imports every module of scikit-learn, and one of those takes seconds to import torch."""
    detour = "sklearn.externals.array_api_compat.torch"
    sys.modules.setdefault(detour, None)  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        if sys.modules[detour] is None:
            del sys.modules[detour]


def _is_trusted(name: str) -> bool:
    if name.startswith(_PARTS) or name in os.environ.get("FEWLABEL_TRUST", "").split(","):
        return True
    module, _, attribute = name.rpartition(".")
    if module.split(".")[0] not in _ESTIMATOR_PACKAGES or module.endswith("__main__"):
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and issubclass(found, BaseEstimator)


def _objects(value: Any, seen: set[int]) -> Iterator[Any]:
    """Every object that `value` holds, at any depth."""
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    if isinstance(value, dict | list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _objects(part, seen)
    elif hasattr(value, "__dict__") and not callable(value):
        yield value
        yield from _objects(vars(value), seen)


def _holds_rows(part: Any) -> bool:
    if isinstance(part, GaussianNB) and hasattr(part, "var_"):  # the mean of a class with one row is that row
        return bool((part.var_ <= 2 * part.epsilon_).all(axis=1).any())
    return bool(_ROWS & set(vars(part)))


def classifier_bytes(classifier: FewLabelClassifier, *, store_rows: bool) -> bytes | None:
    """The fitted classifier as a skops file, or None if it is its training rows and `store_rows` is off."""
    bare = classifier.without_rows()
    for part in list(_objects(bare, set())):
        if _holds_rows(part) and not store_rows:
            return None
        for name in _ROW_LABELS & set(vars(part)):
            setattr(part, name, None)
    return _skops().dumps(bare, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
