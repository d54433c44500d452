"""A fitted model as it is stored and shared. It takes raw columns, and is saved without pickle."""

import json
import sys
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fewlabel.data.profile import Profile
from fewlabel.data.schema import Schema, renamed
from fewlabel.data.spec import pairs_of
from fewlabel.errors import UserError, python_terms, reworded
from fewlabel.model import format_1
from fewlabel.model.parts import restore_recipe
from fewlabel.model.storage import FACTS_FILE, FORMAT, SavedPredictor, load_predictor
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.recipe.classifier import Assessment, FewLabelClassifier


@dataclass
class Facts:
    """What a model knows besides how to predict."""

    name: str
    schema: Schema
    profile: Profile  # of the training rows
    simulated: bool
    calibrated: bool
    cautions: list[str]

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Facts":
        schema = Schema.from_dict(saved["schema"])
        return cls(saved["name"], schema, saved["profile"], saved["simulated"], saved["calibrated"], saved["cautions"])


def model_files(predictor: SavedPredictor, facts: Facts) -> dict[str, bytes]:
    """The files of a stored model, by name."""
    content = {"format": FORMAT, **asdict(facts), **predictor.entries}
    return {FACTS_FILE: json.dumps(content, ensure_ascii=False).encode(), **predictor.files}


@dataclass
class Model:
    """A stored model, as `fewlabel.tracking.models.load_model` returns it."""

    classifier: FewLabelClassifier
    facts: Facts

    @property
    def schema(self) -> Schema:
        return self.facts.schema

    @property
    def uses_groups(self) -> bool:
        return self.classifier.fairness_ is not None

    def reader(self, raw: pd.DataFrame, hints: Hints) -> CellReader:
        return self.schema.reader(raw, hints, with_groups=self.uses_groups)

    def assess(self, reader: CellReader) -> tuple[pd.DataFrame, Assessment]:
        """The rows' features, and what the classifier makes of them."""
        features = self.schema.features(reader)
        groups = list(self.schema.audits(reader).values())[-1] if self.uses_groups else None
        # On several threads, k-NN settles ties between neighbours differently from how it did in training.
        with threadpool_limits(1, user_api="openmp"):
            return features, self.classifier.assess(features, groups)

    def outputs(self, assessment: Assessment) -> pd.DataFrame:
        classes = np.array(self.schema.classes, dtype=object)[self.classifier.classes_]
        score = assessment.proba[:, self.classifier.decision_.positive]
        outputs = pd.DataFrame({"score": score, "prediction": classes[assessment.predicted]})
        return outputs.assign(margin=assessment.margin) if self.uses_groups else outputs

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """`score` and `prediction` for each raw row; under group thresholds, `margin` too.

        `params` may have `rename`, `units`, `missing` and `decimal`, as `fewlabel.api.predict` takes them.
        """
        given = params or {}
        with reworded(python_terms):
            hints = Hints(
                given.get("decimal") or None, tuple(given.get("missing", ())), pairs_of("units", given.get("units"))
            )
            rows = renamed(model_input.reset_index(drop=True), pairs_of("rename", given.get("rename")))
            return self.outputs(self.assess(self.reader(rows, hints))[1]).set_axis(model_input.index)

    @classmethod
    def load(cls, folder: Path) -> "Model":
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
