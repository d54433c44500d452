"""Model format 2 on disk: the description as JSON, its arrays in one archive, and other people's learners in skops."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError, one_line
from fewlabel.model import learners
from fewlabel.model.parts import describe_recipe, restore_recipe
from fewlabel.model.rows import holds_rows
from fewlabel.recipe.classifier import FewLabelClassifier

FORMAT = 2
FACTS_FILE, ARRAYS_FILE, LEARNERS_FILE = "model.json", "arrays.npz", "learners.skops"
_TRIAL_ROWS = 16  # made-up rows, whose stored scores show whether a loaded learner still predicts as it did


class CannotStoreError(UserError):
    """The message ends the sentence "The model was not stored, since ..."."""


@dataclass
class SavedPredictor:
    entries: dict[str, Any]  # for the JSON file
    files: dict[str, bytes]

    @property
    def libraries(self) -> dict[str, str]:
        """The versions of the libraries whose learners it holds."""
        return self.entries["libraries"]


def save_predictor(
    classifier: FewLabelClassifier, training_rows: pd.DataFrame | None, labelled: Array
) -> SavedPredictor:
    """Refuses a classifier that holds any of the `training_rows`, or that would not load again."""
    try:
        return _save(classifier, training_rows, labelled)
    except CannotStoreError:
        raise
    except Exception as error:  # a user's own class may hold anything
        raise CannotStoreError(f"it cannot be saved without pickle ({one_line(error)[:200]})") from error


def _save(classifier: FewLabelClassifier, training_rows: pd.DataFrame | None, labelled: Array) -> SavedPredictor:
    arrays: list[Array] = []
    foreign: list[object] = []
    entries = {"predictor": _to_json(describe_recipe(classifier), arrays, foreign), "libraries": {}}
    files = {ARRAYS_FILE: _archive(arrays)}
    if foreign:
        if training_rows is not None and holds_rows(
            classifier.method_, classifier.encoder_.transform(training_rows), labelled
        ):
            raise CannotStoreError("it holds its training rows; tracking.store_rows=true stores it")
        files[LEARNERS_FILE], types = learners.dump(foreign)
        noise = np.random.default_rng(0).standard_normal((_TRIAL_ROWS, len(classifier.typical_)))
        rows = np.abs(classifier.typical_ + noise).round(2)  # some learners refuse negative numbers
        entries["libraries"] = learners.library_versions(types)
        entries["trial"] = {"rows": rows.tolist(), "scores": classifier.method_.predict_proba(rows).tolist()}
        if learners.needing_trust(types):  # skops may write a class that it cannot read
            loaded = learners.load_trusted(files[LEARNERS_FILE], types)
            _try_out(restore_recipe(_from_json(entries["predictor"], arrays, loaded)), entries["trial"])
    return SavedPredictor(entries, files)


def load_predictor(folder: Path, entries: dict[str, Any]) -> FewLabelClassifier:
    with np.load(folder / ARRAYS_FILE, allow_pickle=False) as archive:
        arrays = [archive[str(number)] for number in range(len(archive.files))]
    if "trial" not in entries:
        return restore_recipe(_from_json(entries["predictor"], arrays, []))
    with learners.saved_with(entries["libraries"]):
        foreign = learners.load((folder / LEARNERS_FILE).read_bytes())
        classifier = restore_recipe(_from_json(entries["predictor"], arrays, foreign))
        _try_out(classifier, entries["trial"])
    return classifier


def _try_out(classifier: FewLabelClassifier, trial: dict[str, list[list[float]]]) -> None:
    scores = classifier.method_.predict_proba(np.array(trial["rows"]))
    # Another processor may round differently, or settle a tie between neighbours the other way in a few rows.
    same = np.isclose(scores, trial["scores"], atol=1e-4, equal_nan=True).all(axis=1)
    if same.mean() < 0.5:
        raise ValueError("once loaded, it does not predict as it did")


def _to_json(value: Any, arrays: list[Array], foreign: list[object]) -> Any:
    """Arrays and learners are moved to their lists, and leave their number behind."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"kind": "array", "number": len(arrays) - 1}
    if isinstance(value, list):
        return [_to_json(inner, arrays, foreign) for inner in value]
    if isinstance(value, dict):
        if value.get("kind") == "learner":
            foreign.append(value["object"])
            value = value | {"object": len(foreign) - 1}
        return {name: _to_json(inner, arrays, foreign) for name, inner in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _from_json(value: Any, arrays: list[Array], foreign: list[object]) -> Any:
    if isinstance(value, list):
        return [_from_json(inner, arrays, foreign) for inner in value]
    if not isinstance(value, dict):
        return value
    if value.get("kind") == "array":
        return arrays[value["number"]]
    restored = {name: _from_json(inner, arrays, foreign) for name, inner in value.items()}
    if value.get("kind") == "learner":
        restored["object"] = foreign[value["object"]]
    return restored


def _archive(arrays: list[Array]) -> bytes:
    """An .npz file. NumPy's own writer has no light compression, and its default takes longer than a fit."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()
