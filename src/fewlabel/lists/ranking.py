"""Ranks, reasons, and what the reader of a list should know."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.schema import find_columns, renamed
from fewlabel.errors import UserError
from fewlabel.model import Model, Scored
from fewlabel.model.reasons import contributions
from fewlabel.reading.cells import as_text, place, tidy
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.files import read_frame, read_table
from fewlabel.reading.headings import match_names

EXPLAINED_ROWS, REASONS = 500, 3
_FEWEST_NAMES = 5  # fewer rows cannot show that a column names them
_NO_DATA = "No data at all: check on this student"


def ranked_list(
    model: Model,
    source: Path | pd.DataFrame,
    hints: Hints,
    rename: Mapping[str, str],
    encoding: str | None = None,
    top: int | None = None,
) -> pd.DataFrame:
    """The list, whose `attrs` have the `notes`, the number of `rows`, and what was `skipped`."""
    if model.facts.starter is not None:
        raise UserError("This model was trained on a course folder, so it needs one, and not a table.")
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
        scored = model.score(reader := model.reader(rows, hints))
    order = np.argsort(-scored.priority, kind="stable")
    students = _students(rows, ids, id_column, model.schema.names)
    is_repeat = students.iloc[order].duplicated().to_numpy()
    repeats = dict.fromkeys(
        sorted(rows.index[order[is_repeat]]), "a student's further rows; the one most at risk is listed"
    )
    raw.skipped |= repeats
    ranked = _ranked(model, reader, scored, ids, order[~is_repeat][:top])
    notes = raw.notes() + _notes(model, scored)
    ranked.attrs = {"notes": notes, "rows": len(rows) - len(repeats), "skipped": raw.skipped}
    return ranked


def _students(rows: pd.DataFrame, ids: pd.Series, id_column: str | None, features: list[str]) -> pd.Series:
    """Equal for rows of one student. Without an id, those are copies in which some column names the student."""
    own = pd.Series(-1 - np.arange(len(rows)))
    if id_column:
        codes = pd.factorize(as_text(ids))[0]
        return own.where(codes < 0, codes)
    copies = pd.Series(pd.factorize(pd.util.hash_pandas_object(rows, index=False))[0])
    others = rows.drop(columns=list(match_names(features, rows.columns).values()))
    has_names = copies.nunique() >= _FEWEST_NAMES and (others.nunique() >= 0.9 * copies.nunique()).any()
    return copies if has_names else own


def _file_ids(rows: pd.DataFrame, id_column: str | None) -> pd.Series:
    """A student whose id is blank is named by their place in the file."""
    if not id_column:
        return as_text(rows.index.to_series())
    ids = as_text(rows[find_columns([id_column], rows.columns)[id_column]]).rename(id_column)
    blank = ids.index[ids.isna()]
    ids[blank] = [f"(no id, {place(rows, line)})" for line in blank]
    return ids


def _ranked(model: Model, reader: CellReader, scored: Scored, ids: pd.Series, order: Array) -> pd.DataFrame:
    outputs = scored.outputs.iloc[order].reset_index(drop=True)
    explained = order[:EXPLAINED_ROWS]
    features = scored.features.iloc[explained]
    cells = reader.table.iloc[explained][model.schema.names]
    reasons = _reasons(contributions(model.classifier, features), cells, features)
    reasons[features.isna().all(axis=1).to_numpy()] = [_NO_DATA, *[None] * (REASONS - 1)]
    ranked = pd.concat([outputs[["score", "prediction"]], reasons, outputs.filter(["margin"])], axis=1)
    ranked.insert(0, "rank", np.arange(1, len(order) + 1))
    ranked.insert(0, f"{ids.name} (id)" if ids.name in ranked else ids.name, ids.iloc[order].array)
    return ranked


def _notes(model: Model, scored: Scored) -> list[str]:
    notes = model.notes(scored.shifted)
    if n_empty := int(scored.features.isna().all(axis=1).sum()):
        notes.append(f"Students with no value in any column get no prediction, and need a look by hand: {n_empty:,}.")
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
