"""The work of one fold, as a worker does it."""

import time
import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.experiment.composer import Config
from fewlabel.experiment.recipe import control_of, estimator_of
from fewlabel.generators.decoder import Decoder
from fewlabel.labels import UNLABELLED
from fewlabel.model import classifier_bytes
from fewlabel.recipe.classifier import FewLabelClassifier


class Synthetic(NamedTuple):
    rows: pd.DataFrame
    seconds: float
    description: dict[str, Any]  # these two for the final model only
    decoder: Decoder | None


class Predictions(NamedTuple):
    predicted: Array  # places in the table's classes
    score: Array  # of the positive class
    priority: Array


@dataclass
class FoldResult:
    seconds: float
    rounds: list[tuple[int, int, int, int]]  # pseudo-labels: added, on synthetic rows, checkable, right
    predictions: Predictions  # on the test rows; the final model's are on a sample of its own rows
    control: Predictions | None = None
    views: list[list[str]] = field(default_factory=list)
    model: bytes | None = None


def synthesize(config: Config, table: Table, fold: Fold) -> Synthetic:
    from fewlabel.generators.fidelity import describe

    estimator, X, start = estimator_of(config, table, fold.seed), table.features.iloc[fold.train], time.process_time()
    rows = estimator.draw_synthetic(X, fold.y)
    seconds = time.process_time() - start
    if len(fold.test):
        return Synthetic(rows, seconds, {}, None)
    with warnings.catch_warnings(action="ignore"):
        description = describe(X, table.schema.classes, rows)
    return Synthetic(rows, seconds, description, getattr(estimator.generator_, "decoder_", None))


def run_fold(config: Config, table: Table, fold: Fold, synthetic_rows: pd.DataFrame | None) -> FoldResult:
    X, final = table.features.iloc[fold.train], not len(fold.test)
    groups = None if table.groups is None else table.groups[fold.train]
    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        estimator = estimator_of(config, table, fold.seed).fit(X, fold.y, groups, synthetic_rows)
        seconds = time.process_time() - start
        shown = fold.train[:: max(1, len(fold.train) // 500)] if final else fold.test
        result = FoldResult(seconds, _rounds(estimator, table.y[fold.train]), _predictions(estimator, table, shown))
        names, source = table.features.columns, estimator.encoder_.source_
        result.views = [list(names[np.unique(source[view])]) for view in getattr(estimator.method_, "views_", [])]
        if final:
            result.model = classifier_bytes(estimator, store_rows=config["tracking"]["store_rows"])
        elif getattr(estimator.method_, "is_control", False) and estimator.fairness is None:
            result.control = result.predictions
        else:
            result.control = _predictions(control_of(config, table, fold.seed).fit(X, fold.y), table, shown)
    return result


def _predictions(estimator: FewLabelClassifier, table: Table, rows: Array) -> Predictions:
    seen = estimator.assess(table.features.iloc[rows], None if table.groups is None else table.groups[rows])
    return Predictions(estimator.classes_[seen.predicted], seen.proba[:, estimator.positive_], seen.priority)


def _rounds(estimator: FewLabelClassifier, truth: Array) -> list[tuple[int, int, int, int]]:
    """Hidden labels are read here, after the fit, and only to count how many pseudo-labels were right."""
    counts = []
    for rows, labels in getattr(estimator.method_, "rounds_", []):
        real = rows < len(truth)
        true, given = truth[rows[real]], estimator.classes_[labels[real]]
        counts.append((len(rows), int((~real).sum()), int((true != UNLABELLED).sum()), int((true == given).sum())))
    return counts
