"""Reading a list back from any of its formats."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabel.errors import UserError, reworded
from fewlabel.reading.cells import as_text
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.files import read_table
from fewlabel.reading.headings import match_names
from fewlabel.reading.workbook import read_sheets

LIST_SHEET, NOTES_SHEET, ORIGIN_SHEET = "Ranked", "Read me", "Origin"
_IN_A_PAGE = r'<script type="application/json" id="fewlabel-list">(.*?)</script>'


@dataclass
class SavedList:
    name: str
    rows: pd.DataFrame  # in the order of `rank`
    origin: dict[str, Any]  # as in `RiskList`; a CSV file has none

    @property
    def ids(self) -> pd.Series:
        return self.rows.iloc[:, 0]


def read_list(source: Path | pd.DataFrame, name: str = "the list") -> SavedList:
    """It may have been sorted, given more columns, or saved again by a spreadsheet."""
    if isinstance(source, pd.DataFrame):
        rows, origin = source.reset_index(drop=source.index.name is None), source.attrs.get("origin", {})
    else:
        name, (rows, origin) = source.name, _read_file(source)
    headings = match_names(["rank", "score"], rows.columns)
    if len(headings) < 2 or rows.empty:
        raise UserError(f"{name} is no list of students from `fewlabel predict`: it needs an id, a rank and a score.")
    rows = rows.rename(columns={heading: ours for ours, heading in headings.items()})
    rows.attrs = {}
    id_column = _id_column(rows, origin)
    reader = CellReader(rows, Hints(), "point")
    with reworded(lambda text: f"In {name}: {text.partition(' If it means')[0]}"):
        numbers = {ours: reader.read(reader.learn_number(ours), training=True) for ours in headings}
    if (numbers["score"] > 1).any():  # a spreadsheet showed them as percentages
        numbers["score"] = numbers["score"] / 100
    rows = rows.assign(**numbers)[[id_column, *rows.columns.drop(id_column)]]
    rows = rows.dropna(subset=["rank"]).sort_values("rank", kind="stable", ignore_index=True)
    if rows["rank"].duplicated().any() or as_text(rows[id_column]).dropna().duplicated().any():
        raise UserError(f"{name} has a rank or a student twice. Give one list, as `fewlabel predict` wrote it.")
    return SavedList(name, rows, origin)


def _id_column(rows: pd.DataFrame, origin: dict[str, Any]) -> str:
    """It stands before the rank, unless someone has moved it."""
    for name in (origin.get("id"), "student"):
        if name in rows:
            return str(name)
    return str(rows.columns[max(rows.columns.get_loc("rank") - 1, 0)])


def _read_file(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    if not path.is_file():
        raise UserError(f"There is no list '{path}'.")
    suffix = path.suffix.lower()
    if suffix == ".html":
        found = re.search(_IN_A_PAGE, path.read_text(encoding="utf-8", errors="replace"), re.DOTALL)
        saved = json.loads(found[1]) if found else {"rows": {}, "origin": {}}
        return pd.DataFrame(saved["rows"]), saved["origin"]
    rows = read_table(path, ["rank", "score", "prediction"], of_students=False).rows
    if suffix == ".parquet":
        return rows, pd.read_parquet(path, columns=[]).attrs.get("origin", {})
    if suffix == ".xlsx":
        pairs = read_sheets(path).get(ORIGIN_SHEET, pd.DataFrame()).to_numpy(object)
        return rows, {name: json.loads(str(value)) for name, value in pairs}
    # In a CSV file, text that looks like a formula was given an apostrophe.
    return rows.replace(r"^'(?= *[=+\-@])", "", regex=True), {}
