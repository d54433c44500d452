"""A fitted model as it is stored and shared. It takes raw columns, and is saved without pickle."""

import json
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fewlabel.arrays import Array
from fewlabel.data.profile import Profile
from fewlabel.data.schema import Schema, renamed
from fewlabel.data.spec import pairs_of
from fewlabel.errors import UserError, python_terms, reworded
from fewlabel.model import format_1
from fewlabel.model.parts import restore_recipe
from fewlabel.model.shift import judge_shift
from fewlabel.model.storage import FACTS_FILE, FORMAT, SavedPredictor, load_predictor
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.recipe.classifier import FewLabelClassifier

_ROWS_THAT_SHOW_GROUPS = 20  # among so many, some must be in a group that the model knows


@dataclass
class Facts:
    """What a model knows besides how to predict."""

    name: str
    schema: Schema
    profile: Profile  # of the training rows
    simulated: bool
    calibrated: bool
    cautions: list[str]
    ranks_only: bool  # its known outcomes support no yes or no, and no probability
    starter: dict[str, float] | None  # for a course: the weights that it started from, if any. None for a table
    tested: list[str]  # how good it was on rows that it had not seen, in sentences

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Facts:
        values: dict[str, Any] = {one.name: saved[one.name] for one in fields(cls)}
        values["schema"] = Schema.from_dict(saved["schema"])
        return cls(**values)


class Scored(NamedTuple):
    features: pd.DataFrame
    outputs: pd.DataFrame
    priority: Array  # what the rows are ranked by
    shifted: list[str]  # columns in which they differ from the training rows enough to move the scores


def model_files(predictor: SavedPredictor, facts: Facts) -> dict[str, bytes]:
    """The files of a stored model, by name."""
    content = {"format": FORMAT, **asdict(facts), **predictor.entries}
    return {FACTS_FILE: json.dumps(content, ensure_ascii=False).encode(), **predictor.files}


@dataclass
class Model:
    """A stored model, as `fewlabel.tracking.models.load_model` returns it."""

    classifier: FewLabelClassifier
    facts: Facts
    origin: dict[str, str] = field(default_factory=dict)  # its `model` name or address, and its `version` if registered

    @property
    def schema(self) -> Schema:
        return self.facts.schema

    @property
    def uses_groups(self) -> bool:
        return self.classifier.fairness_ is not None

    def reader(self, raw: pd.DataFrame, hints: Hints) -> CellReader:
        return self.schema.reader(raw, hints, with_groups=self.uses_groups)

    def score(self, reader: CellReader) -> Scored:
        """Refuses rows on which the list would be wrong."""
        features, classifier, accepted = self.schema.features(reader), self.classifier, reader.hints.accept
        positive = classifier.decision_.positive
        # On several threads, k-NN settles ties between neighbours differently from how it did in training.
        with threadpool_limits(1, user_api="openmp"):
            shifted = judge_shift(
                lambda rows: classifier.predict_proba(rows)[:, positive], self.facts.profile, features, accepted
            )
            assessment = classifier.assess(features, self._groups(reader) if self.uses_groups else None)
        predictions = np.array(self.schema.classes, dtype=object)[classifier.classes_][assessment.predicted]
        predictions[self.facts.ranks_only | features.isna().all(axis=1).to_numpy()] = None
        outputs = pd.DataFrame({"score": assessment.proba[:, positive], "prediction": predictions})
        if self.uses_groups:
            outputs["margin"] = assessment.margin
        return Scored(features, outputs, assessment.priority, shifted)

    def notes(self, shifted: Sequence[str] = ()) -> list[str]:
        """What the reader of its list should know. `shifted` is as in `Scored`."""
        facts, positive = self.facts, self.schema.classes[self.schema.positive]
        ranks = f"The score ranks rows by '{positive}'."
        if not facts.calibrated:
            notes = [f"{ranks} It was not shown to be calibrated, so do not read it as a chance."]
        elif shifted:
            notes = [f"{ranks} Do not read it as a chance: {', '.join(shifted[:8])} differed at training."]
        else:
            notes = [f"The score is the probability of '{positive}': it was calibrated on the known outcomes."]
        notes += facts.cautions
        if facts.simulated:
            notes.append("This model was trained on SIMULATED data. Do not act on its list.")
        if self.uses_groups:
            notes.append("Rows are ranked by their margin over their own group's threshold.")
        return notes

    def _groups(self, reader: CellReader) -> Array:
        audits = self.schema.audits(reader)
        for one in self.schema.sensitive:
            name, groups = one.column.name, list(one.names.values())
            is_named = pd.Series(audits[name]).isin(groups)
            if (
                groups
                and len(is_named) >= _ROWS_THAT_SHOW_GROUPS
                and not is_named.any()
                and name not in reader.hints.accept
            ):
                raise UserError(
                    f"The model has a threshold for each group of '{name}', but no row is in any. "
                    f"Write them as at training ({', '.join(groups[:8])}). "
                    f"If the file is right as it is, say dataset.accept=[{name}]."
                )
        return list(audits.values())[-1]

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """`score` and `prediction` for each raw row; under group thresholds, `margin` too.

        `params` may have `rename`, `units`, `blank`, `missing`, `accept` and `decimal`, as in `api.predict`.
        """
        given = params or {}
        with reworded(python_terms):
            units, blank = (pairs_of(name, given.get(name)) for name in ("units", "blank"))
            missing, accept = (tuple(given.get(name, ())) for name in ("missing", "accept"))
            hints = Hints(given.get("decimal") or None, missing, units, blank, accept)
            rows = renamed(model_input.reset_index(drop=True), pairs_of("rename", given.get("rename")))
            return self.score(self.reader(rows, hints)).outputs.set_axis(model_input.index)

    @classmethod
    def load(cls, folder: Path) -> Model:
        """The model whose files are in `folder`, in any format up to today's."""
        try:
            saved = json.loads((folder / FACTS_FILE).read_text(encoding="utf-8"))
            if saved["format"] > FORMAT:
                raise UserError(f"This model has format {saved['format']}. Upgrade fewlabel to open it.")
            if saved["format"] == 1:
                return cls(restore_recipe(format_1.description(folder)), Facts.from_dict(format_1.facts(saved)))
            return cls(load_predictor(folder, saved), Facts.from_dict(saved))
        except UserError:
            raise
        except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"The model is damaged, or is not a fewlabel model: {error}") from error


def _load_pyfunc(path: str) -> Model:
    """MLflow calls this, by name, to load the model."""
    if "mlflow.pyfunc.scoring_server.app" in sys.modules:
        # MLflow's server would read the category "None" of a CSV as a blank, and has no setting against it.
        server: Any = sys.modules["mlflow.pyfunc.scoring_server"]
        server.parse_csv_input = lambda csv_input, schema=None: pd.read_csv(csv_input, dtype=str, na_filter=False)
    return Model.load(Path(path))
