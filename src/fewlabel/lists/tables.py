"""The list for a table with a row for each student."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.schema import find_columns, renamed
from fewlabel.errors import UserError
from fewlabel.lists.leavers import leavers
from fewlabel.lists.risk_list import REASONS, RiskList, ranked_rows
from fewlabel.reading.cells import as_text, place
from fewlabel.reading.columns import Hints
from fewlabel.reading.files import RawTable, read_frame, read_table
from fewlabel.reading.headings import match_names

if TYPE_CHECKING:
    from fewlabel.model import Model, Scored

_FEWEST_NAMES = 5  # fewer rows cannot show that a column names them


@dataclass
class TableOptions:
    hints: Hints = field(default_factory=Hints)
    rename: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    left: str | None = None  # COLUMN, or COLUMN=VALUE,VALUE


def table_list(model: Model, source: Path | pd.DataFrame, options: TableOptions, n_explained: int | None) -> RiskList:
    """All students, of whom the first `n_explained` get reasons."""
    from fewlabel.lists.table_reasons import table_reasons  # the starter needs none of the learners

    if model.facts.starter is not None:
        raise UserError("This model was trained on a course folder, so it needs one, and not a table.")
    id_column, rename = model.schema.id, options.rename
    other_names = {**rename, **{old: new for new, old in rename.items()}}
    id_heading = id_column and other_names.get(id_column, id_column)
    if isinstance(source, Path):
        raw = read_table(source, [*model.schema.names, *other_names], id_heading, options.encoding)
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
        students = _students(rows, ids, id_column, model.schema.names).to_numpy()
        has_left = np.isin(
            students, students[leavers(rows, options.left, [*model.schema.names, model.schema.target], raw.remarks)]
        )
        stays = np.flatnonzero(~has_left)
        if not len(stays):
            raise UserError("Every student of the file has left, so there is nobody to list.")
        scored = model.score(reader := model.reader(rows.iloc[stays] if has_left.any() else rows, options.hints))
    order = np.argsort(-scored.priority, kind="stable")
    is_repeat = pd.Series(students[stays[order]]).duplicated().to_numpy()
    _skip(raw, stays[order[is_repeat]], "a student's further rows; the one most at risk is listed")
    _skip(raw, np.flatnonzero(has_left), "students who have left")
    order = order[~is_repeat]

    ranked = ranked_rows(ids.iloc[stays], scored.outputs, order).set_axis(stays[order])
    explained, cells = order[:n_explained], reader.table[model.schema.names].reset_index(drop=True)
    ranked.loc[stays[explained], REASONS] = table_reasons(model.classifier, scored.features, cells, explained)
    people = rows.assign(**{ranked.columns[0]: ids.array}).reset_index(drop=True)
    origin: dict[str, object] = {
        "data": source.name if isinstance(source, Path) else "a DataFrame",
        "has_ids": bool(id_column),
    }
    origin["is_probability"] = model.facts.calibrated and not scored.shifted
    return RiskList(ranked, people, origin, _notes(model, scored), raw.notes(), raw.skipped)


def _skip(raw: RawTable, positions: Array, why: str) -> None:
    raw.skipped |= dict.fromkeys(sorted(raw.rows.index[positions]), why)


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


def _notes(model: Model, scored: Scored) -> list[str]:
    notes = model.notes(scored.shifted)
    if n_empty := int(scored.features.isna().all(axis=1).sum()):
        notes.append(f"Students with no value in any column get no prediction, and need a look by hand: {n_empty:,}.")
    return notes
