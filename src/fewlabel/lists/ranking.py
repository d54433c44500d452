"""Ranks, reasons, and what the reader of a list should know."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.profile import unlike
from fewlabel.data.schema import matched
from fewlabel.model import Model
from fewlabel.model.reasons import contributions
from fewlabel.reading.cells import as_text

EXPLAINED_ROWS, REASONS = 500, 3


def rank(model: Model, raw: pd.DataFrame, ids: pd.Series, top: int | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The rows from most to least at risk, each named by its entry in `ids`; and notes for the reader."""
    features, assessment = model.assess(raw)
    order = np.argsort(-assessment.priority, kind="stable")[:top]
    outputs = model.outputs(assessment).iloc[order].reset_index(drop=True)
    explained = order[:EXPLAINED_ROWS]
    reasons = _reasons(
        contributions(model.classifier, features.iloc[explained]),
        matched(raw, model.schema.kinds).iloc[explained],
        features.iloc[explained],
    )
    ranked = pd.concat([outputs[["score", "prediction"]], reasons, outputs.filter(["margin"])], axis=1)
    ranked.insert(0, "rank", np.arange(1, len(order) + 1))
    ranked.insert(0, f"{ids.name} (id)" if ids.name in ranked else ids.name, ids.iloc[order].array)
    return ranked, _notes(model, features)


def _notes(model: Model, features: pd.DataFrame) -> list[str]:
    facts, positive = model.facts, model.schema.classes[model.schema.positive]
    notes = [
        f"The score is the probability of '{positive}': it was calibrated on the known outcomes."
        if facts.calibrated
        else f"The score ranks rows by '{positive}'. It was not shown to be calibrated, so do not read it as a chance."
    ]
    notes += [f"Caution: {text}" for text in facts.cautions]
    if facts.simulated:
        notes.append("Caution: this model was trained on SIMULATED data. Do not act on its list.")
    if model.uses_groups:
        notes.append("Rows are ranked by their margin over their own group's threshold.")
    if columns := unlike(facts.profile, features):
        notes.append(
            f"Caution: these rows look unlike the training rows in {', '.join(columns[:8])}. "
            "Check the units, or train again."
        )
    return notes


def _reasons(effects: Array, raw: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """The columns that raise the score most, with the values as the file has them."""
    shown = raw.apply(as_text).mask(features.isna().to_numpy()).fillna("(blank)").to_numpy()
    reasons = np.full((len(raw), REASONS), None)
    for row, effect in enumerate(effects):
        strongest = [column for column in np.argsort(-effect, kind="stable") if abs(effect[column]) > 1e-9]
        for place, column in enumerate(strongest[:REASONS]):
            reasons[row, place] = f"{raw.columns[column]} = {shown[row, column]}"
            if effect[column] < 0:
                reasons[row, place] += " (lowers the score)"
    return pd.DataFrame(reasons, columns=[f"reason_{n}" for n in range(1, REASONS + 1)])
