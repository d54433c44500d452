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
from fewlabel.experiment.recipe import Recipe
from fewlabel.generators.decoder import Decoder
from fewlabel.labels import UNLABELLED
from fewlabel.model.storage import CannotStoreError, SavedPredictor, save_predictor
from fewlabel.recipe.classifier import FewLabelClassifier

_SAMPLE_ROWS = 500  # about how many of its own rows the final model scores, to show that its scores vary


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
    model: SavedPredictor | None = None
    why_not_stored: str = ""


def synthesize(recipe: Recipe, table: Table, fold: Fold) -> Synthetic:
    from fewlabel.generators.fidelity import describe

    generator, X = recipe.seeded_generator(fold.seed), table.training_features(fold.train)
    start = time.process_time()
    rows = generator.draw(X, fold.y)
    seconds = time.process_time() - start
    if len(fold.test):
        return Synthetic(rows, seconds, {}, None)
    with warnings.catch_warnings(action="ignore"):
        description = describe(X, table.schema.classes, rows)
    return Synthetic(rows, seconds, description, getattr(generator, "decoder_", None))


def run_fold(
    recipe: Recipe, table: Table, fold: Fold, synthetic_rows: pd.DataFrame | None, store_rows: bool = False
) -> FoldResult:
    X, is_final = table.training_features(fold.train), len(fold.test) == 0
    groups = None if table.groups is None else table.groups[fold.train]
    scored = fold.train[:: max(1, len(fold.train) // _SAMPLE_ROWS)] if is_final else fold.test
    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        estimator = recipe.estimator(table, fold.seed).fit(X, fold.y, groups, synthetic_rows)
        seconds = time.process_time() - start
        result = FoldResult(seconds, _rounds(estimator, table.y[fold.train]), _predictions(estimator, table, scored))
        names, source = table.features.columns, estimator.encoder_.source_
        result.views = [list(names[np.unique(source[view])]) for view in getattr(estimator.method_, "views_", [])]
        if is_final:
            try:
                result.model = save_predictor(estimator, None if store_rows else X, fold.y != UNLABELLED)
            except CannotStoreError as error:
                result.why_not_stored = str(error)
        elif getattr(estimator.method_, "is_control", False) and estimator.fairness is None:
            result.control = result.predictions
        else:
            result.control = _predictions(recipe.control(table, fold.seed).fit(X, fold.y), table, scored)
    return result


def _predictions(estimator: FewLabelClassifier, table: Table, rows: Array) -> Predictions:
    seen = estimator.assess(table.features.iloc[rows], None if table.groups is None else table.groups[rows])
    return Predictions(estimator.classes_[seen.predicted], seen.proba[:, estimator.decision_.positive], seen.priority)


def _rounds(estimator: FewLabelClassifier, truth: Array) -> list[tuple[int, int, int, int]]:
    """Hidden labels are read here, after the fit, and only to count how many pseudo-labels were right."""
    counts = []
    for rows, labels in getattr(estimator.method_, "rounds_", []):
        real = rows < len(truth)
        true, given = truth[rows[real]], estimator.classes_[labels[real]]
        counts.append((len(rows), int((~real).sum()), int((true != UNLABELLED).sum()), int((true == given).sum())))
    return counts
