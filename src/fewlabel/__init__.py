"""Predict student outcomes when few are known."""

import os
from importlib import import_module
from typing import Any

# These are student records. MLflow reads both settings when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

__version__ = "0.1.1"

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "AutoSSL": "methods.auto",
    "CoBC": "methods.cobc",
    "CoForest": "methods.co_forest",
    "CoTraining": "methods.co_training",
    "DeTriTraining": "methods.de_tri_training",
    "DemocraticCoLearning": "methods.democratic",
    "LabelSpreading": "methods.label_spreading",
    "Rasco": "methods.rasco",
    "RelRasco": "methods.rel_rasco",
    "SelfTraining": "methods.self_training",
    "Setred": "methods.setred",
    "Supervised": "methods.supervised",
    "TriTraining": "methods.tri_training",
    "FewLabelClassifier": "recipe.classifier",
    "GroupThresholds": "recipe.thresholds",
    "LabelledKFold": "data.splits",
    "CTGAN": "generators.sdv_models",
    "Copula": "generators.sdv_models",
    "TVAE": "generators.sdv_models",
    "Resample": "generators.resample",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute '{name}'")
    return getattr(import_module(f"fewlabel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
