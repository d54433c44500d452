"""Ranks, reasons, and what the reader of a list should know."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.profile import unlike
from fewlabel.data.schema import find_columns, renamed
from fewlabel.model import Model
from fewlabel.model.reasons import contributions
from fewlabel.reading.cells import as_text, place, tidy
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.files import read_frame, read_table

EXPLAINED_ROWS, REASONS = 500, 3


def ranked_list(
    model: Model,
    source: Path | pd.DataFrame,
    hints: Hints,
    rename: Mapping[str, str],
    encoding: str | None = None,
    top: int | None = None,
) -> pd.DataFrame:
    """The list, whose `attrs` have the `notes`, the number of `rows`, and what was `skipped`."""
    id_column = model.schema.id
    other_names = {**rename, **{old: new for new, old in rename.items()}}
    id_heading = id_column and other_names.get(id_column, id_column)
    if isinstance(source, Path):
        raw = read_table(source, [*model.schema.names, *other_names], id_heading, encoding)
    else:
        raw = read_frame(source, id_heading)
    with raw.naming_encoding():
        rows = renamed(raw.rows, rename)
        if isinstance(source, Path):
            ids = _file_ids(rows, id_column)
        elif id_column:  # the caller's own values, so that the list joins to their frame
            own = renamed(source, rename)
            ids = own[find_columns([id_column], own.columns)[id_column]].iloc[rows.index].rename(id_column)
        else:
            ids = pd.Series(list(source.index[rows.index]), name="index")
        ranked, notes = _rank(model, model.reader(rows, hints), ids, top)
    ranked.attrs = {"notes": raw.notes() + notes, "rows": len(rows), "skipped": raw.skipped}
    return ranked


def _file_ids(rows: pd.DataFrame, id_column: str | None) -> pd.Series:
    """A student whose id is blank is named by their place in the file."""
    if not id_column:
        return as_text(rows.index.to_series())
    ids = as_text(rows[find_columns([id_column], rows.columns)[id_column]]).rename(id_column)
    blank = ids.index[ids.isna()]
    ids[blank] = [f"(no id, {place(rows, line)})" for line in blank]
    return ids


def _rank(model: Model, reader: CellReader, ids: pd.Series, top: int | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The rows from most to least at risk, each named by its entry in `ids`; and notes for the reader."""
    features, assessment = model.assess(reader)
    order = np.argsort(-assessment.priority, kind="stable")[:top]
    outputs = model.outputs(assessment).iloc[order].reset_index(drop=True)
    explained = order[:EXPLAINED_ROWS]
    reasons = _reasons(
        contributions(model.classifier, features.iloc[explained]),
        reader.table.iloc[explained][model.schema.names],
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
        for number, column in enumerate(strongest[:REASONS]):
            reasons[row, number] = f"{raw.columns[column]} = {tidy(shown[row, column])}"
            if effect[column] < 0:
                reasons[row, number] += " (lowers the score)"
    return pd.DataFrame(reasons, columns=[f"reason_{n}" for n in range(1, REASONS + 1)])
