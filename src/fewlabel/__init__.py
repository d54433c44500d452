"""Predict student outcomes when few are known."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# These are student records. MLflow reads both settings when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

__version__ = "0.2.0"

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "AutoSSL": "methods.auto",
    "CoBC": "methods.cobc",
    "CoForest": "methods.co_forest",
    "CoTraining": "methods.co_training",
    "DeTriTraining": "methods.de_tri_training",
    "DemocraticCoLearning": "methods.democratic",
    "FixMatch": "methods.fixmatch",
    "LabelSpreading": "methods.label_spreading",
    "MeanTeacher": "methods.mean_teacher",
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

if TYPE_CHECKING:
    from fewlabel.data.splits import LabelledKFold as LabelledKFold
    from fewlabel.generators.resample import Resample as Resample
    from fewlabel.generators.sdv_models import CTGAN as CTGAN
    from fewlabel.generators.sdv_models import TVAE as TVAE
    from fewlabel.generators.sdv_models import Copula as Copula
    from fewlabel.methods.auto import AutoSSL as AutoSSL
    from fewlabel.methods.co_forest import CoForest as CoForest
    from fewlabel.methods.co_training import CoTraining as CoTraining
    from fewlabel.methods.cobc import CoBC as CoBC
    from fewlabel.methods.de_tri_training import DeTriTraining as DeTriTraining
    from fewlabel.methods.democratic import DemocraticCoLearning as DemocraticCoLearning
    from fewlabel.methods.fixmatch import FixMatch as FixMatch
    from fewlabel.methods.label_spreading import LabelSpreading as LabelSpreading
    from fewlabel.methods.mean_teacher import MeanTeacher as MeanTeacher
    from fewlabel.methods.rasco import Rasco as Rasco
    from fewlabel.methods.rel_rasco import RelRasco as RelRasco
    from fewlabel.methods.self_training import SelfTraining as SelfTraining
    from fewlabel.methods.setred import Setred as Setred
    from fewlabel.methods.supervised import Supervised as Supervised
    from fewlabel.methods.tri_training import TriTraining as TriTraining
    from fewlabel.recipe.classifier import FewLabelClassifier as FewLabelClassifier
    from fewlabel.recipe.thresholds import GroupThresholds as GroupThresholds
else:

    def __getattr__(name: str) -> type:
        if name not in _HOMES:
            raise AttributeError(f"module 'fewlabel' has no attribute '{name}'")
        return getattr(import_module(f"fewlabel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
