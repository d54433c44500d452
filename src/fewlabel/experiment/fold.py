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
from fewlabel.experiment.importance import Falls, falls_in_auc
from fewlabel.experiment.recipe import Recipe
from fewlabel.generators.decoder import Decoder
from fewlabel.labels import UNLABELLED
from fewlabel.model.storage import CannotStoreError, SavedPredictor, save_predictor
from fewlabel.recipe.classifier import FewLabelClassifier, WithoutPool

_MOST_HIDDEN_ROWS = 1000  # that are scored in a fold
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
    control: Predictions | None = None  # of the plain classifier
    no_pool: Predictions | None = None  # of the same method on the labels alone, unless it cannot do without a pool
    hidden: Predictions | None = None  # on `hidden_rows`
    control_hidden: Predictions | None = None
    no_pool_hidden: Predictions | None = None
    falls: Falls = field(default_factory=dict)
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


def hidden_rows(table: Table, fold: Fold) -> Array:
    """Training rows whose outcome is known to us, and was kept from the method."""
    rows = np.setdiff1d(fold.train[(fold.y == UNLABELLED) & (table.y[fold.train] != UNLABELLED)], fold.test)
    return np.random.default_rng(0).permutation(rows)[:_MOST_HIDDEN_ROWS]


def run_fold(
    recipe: Recipe,
    table: Table,
    fold: Fold,
    synthetic_rows: pd.DataFrame | None,
    store_rows: bool = False,
    importance: bool = False,
) -> FoldResult:
    X, is_final = table.training_features(fold.train), len(fold.test) == 0
    training = X, fold.y, None if table.groups is None else table.groups[fold.train], synthetic_rows
    scored = fold.train[:: max(1, len(fold.train) // _SAMPLE_ROWS)] if is_final else fold.test
    hidden = fold.test if is_final else hidden_rows(table, fold)  # none for the final model
    rows = np.concatenate([scored, hidden])
    features, groups = table.features.iloc[rows], None if table.groups is None else table.groups[rows]

    def both(model: FewLabelClassifier) -> tuple[Predictions, Predictions | None]:
        """On the scored rows and on the hidden ones, in one pass."""
        seen = model.assess(features, groups)
        columns = model.classes_[seen.predicted], seen.proba[:, model.decision_.positive], seen.priority
        on_scored, on_hidden = zip(*(np.split(column, [len(scored)]) for column in columns))
        return Predictions(*on_scored), Predictions(*on_hidden) if len(hidden) else None

    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        estimator = recipe.estimator(table, fold.seed).fit(*training)
        seconds = time.process_time() - start
        on_scored, on_hidden = both(estimator)
        result = FoldResult(seconds, _rounds(estimator, table.y[fold.train]), on_scored, hidden=on_hidden)
        names, source = table.features.columns, estimator.encoder_.source_
        result.views = [list(names[np.unique(source[view])]) for view in getattr(estimator.method_, "views_", [])]
        if is_final:
            try:
                result.model = save_predictor(estimator, None if store_rows else X, fold.y != UNLABELLED)
            except CannotStoreError as error:
                result.why_not_stored = str(error)
            return result

        is_plain = getattr(estimator.method_, "is_control", False)
        if is_plain and estimator.fairness is None:
            result.control, result.control_hidden = result.predictions, result.hidden
        else:
            result.control, result.control_hidden = both(recipe.control(table, fold.seed).fit(X, fold.y))
        if is_plain or (synthetic_rows is None and UNLABELLED not in fold.y):
            result.no_pool, result.no_pool_hidden = result.predictions, result.hidden
        elif without_pool := _without_pool(estimator, training):
            result.no_pool, result.no_pool_hidden = both(without_pool)
        if importance:
            result.falls = falls_in_auc(estimator, table, fold, table.views or {})
    return result


def _without_pool(estimator: FewLabelClassifier, training: tuple[Any, ...]) -> WithoutPool | None:
    try:
        return WithoutPool(**estimator.get_params(deep=False)).fit(*training)
    except Exception:  # another library's method may need unlabelled rows. The report then says "not measured"
        return None


def _rounds(estimator: FewLabelClassifier, truth: Array) -> list[tuple[int, int, int, int]]:
    """Hidden labels are read here, after the fit, and only to count how many pseudo-labels were right."""
    counts = []
    for rows, labels in getattr(estimator.method_, "rounds_", []):
        real = rows < len(truth)
        true, given = truth[rows[real]], estimator.classes_[labels[real]]
        counts.append((len(rows), int((~real).sum()), int((true != UNLABELLED).sum()), int((true == given).sum())))
    return counts
