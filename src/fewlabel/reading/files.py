"""Read a table as people save it: find its separator and header, and drop the rows that are not data.

Cells stay text unless the file gives them a type. The index is each row's line in the file.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from fewlabel.errors import UserError
from fewlabel.reading.cells import TEXT, as_text, key, tidy
from fewlabel.reading.limits import within_limit

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1253"]
_HEAD = 60  # rows searched for the header
_UNIT = r"\(.*\)|\[.*\]|[-%]|(?i:units?|points|pts|min|minutes|hours|days|count)"
_SUMMARY = r"(?i)(points possible|(overall |group |class )?(average|mean)s?|(grand )?totals?|sum|student, test):?"


def read_table(path: Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """The table in a CSV, TSV, spreadsheet or Parquet file. `expected` column names help to find the header."""
    if not path.is_file():
        raise UserError(f"There is no file '{path}'.")
    within_limit("megabytes", path.stat().st_size // 10**6, path.name)
    suffix, names = path.suffix.lower(), {key(name) for name in expected}
    try:
        if suffix in (".parquet", ".pq"):
            header, body = _parquet(path)
        elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            header, body = _spreadsheet(path, names)
        else:
            header, body = _delimited(path, names)
    except UserError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise UserError(f"Cannot read {path.name}: {' '.join(str(error).split())}") from error
    table = _data_rows(_named(header, body, path.name))
    if table.empty:
        raise UserError(f"{path.name} has a header but no rows.")
    return table.rename_axis("line")


def read_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame, in the form that `read_table` gives. The index is each row's position."""
    within_limit("rows", len(frame), "The DataFrame")
    within_limit("columns", frame.shape[1], "The DataFrame")
    if frame.empty:
        raise UserError("The DataFrame has no rows.")
    body = frame.reset_index(drop=True)
    for position, kind in enumerate(body.dtypes):
        if kind.kind == "O":  # categories and nullable text too
            body.isetitem(position, body.iloc[:, position].astype(object))
    return _named(list(body.columns), body, "The DataFrame").rename_axis("row")


def _parquet(path: Path) -> tuple[Sequence[Any], pd.DataFrame]:
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    within_limit("rows", metadata.num_rows, path.name)
    within_limit("columns", metadata.num_columns, path.name)
    body = pd.read_parquet(path)
    body = body.reset_index(drop=not any(body.index.names))
    return list(body.columns), body.set_axis(body.index + 1)


def _spreadsheet(path: Path, expected: set[str]) -> tuple[Sequence[Any], pd.DataFrame]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as book:
        sheets = [book.get_sheet_by_name(name) for name in book.sheet_names]
    for sheet in sheets:
        within_limit("rows", sheet.height - _HEAD, path.name)
        within_limit("columns", sheet.width, path.name)
    found = [(_header(sheet.to_python(False, _HEAD), expected), sheet) for sheet in sheets if sheet.height]
    if not found:
        raise UserError(f"{path.name} is empty.")
    (hits, _, line), sheet = max(found, key=lambda pair: pair[0][0])
    if hits and len(rivals := [other.name for (n, _, _), other in found if n == hits]) > 1:
        raise UserError(f"The sheets {', '.join(rivals)} of {path.name} all fit. Save the one you mean on its own.")
    header, *rows = sheet.to_python(False)[line:]
    body = pd.DataFrame(rows, range(line + 2, line + 2 + len(rows)), range(len(header)), dtype=object)
    return header, body.where(body != "", np.nan).infer_objects()


def _delimited(path: Path, expected: set[str]) -> tuple[Sequence[Any], pd.DataFrame]:
    raw = path.read_bytes()
    within_limit("rows", max(raw.count(b"\n"), raw.count(b"\r")) - _HEAD, path.name)
    text = str(charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1).best() or "")
    if not text.strip():
        raise UserError(f"{path.name} is empty, or is not CSV, TSV, xlsx or Parquet.")
    if "\0" in text:
        line = text.partition("\0")[0].count("\n") + 1
        raise UserError(
            f"Line {line} of {path.name} has a NUL byte: it is damaged, or is not CSV, TSV, xlsx or Parquet."
        )
    lines = list(islice(io.StringIO(text[:4_000_000], newline=None), _HEAD))
    heads = {sep: list(csv.reader(lines, delimiter=sep, skipinitialspace=True)) for sep in ",;\t|"}
    separator = max(heads, key=lambda sep: _header(heads[sep], expected)[:2])
    line = _header(heads[separator], expected)[2]
    header = heads[separator][line]
    within_limit("columns", len(header), path.name)
    width = max(map(len, heads[separator][line:]))
    chunks = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        names=range(width),
        skiprows=line + 1,
        dtype=TEXT,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=max(1, 2_000_000 // width),
    )
    body = pd.concat(chunks)
    return header + [""] * (width - len(header)), body.set_axis(body.index + line + 2)


def _header(rows: Sequence[Sequence[Any]], expected: set[str]) -> tuple[int, int, int]:
    """How many expected names the header has, how many cells lie under it in rows as wide, and its row."""
    filled = [sum(bool(str(cell).strip()) for cell in row) for row in rows]
    wide = [i for i, count in enumerate(filled) if 2 * count > max(filled)]
    if not wide:
        return 0, 0, 0
    # A class may be mistaken for a column's name. Its row has numbers, or is one of several with that word.
    cells = {i: frozenset(map(key, rows[i])) for i in wide}
    seen = Counter(name for row in set(cells.values()) for name in row & expected)
    numbers = {i: sum(bool(re.fullmatch(r"[-+]?\d[\d.,]*", cell)) for cell in cells[i]) for i in wide}
    hits = {i: sum(seen[name] == 1 for name in cells[i]) * (numbers[i] <= numbers[wide[0]]) for i in wide}
    line = max(wide, key=hits.__getitem__)
    width = len(rows[line])
    return hits[line], (width - 1) * sum(len(row) == width for row in rows[line:]), line


def _named(header: Sequence[Any], body: pd.DataFrame, file: str) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    seen: set[str] = set()
    for position, (name, (_, cells)) in enumerate(zip(map(tidy, header), body.items())):
        if cells.dtype == object or cells.dtype == TEXT:
            cells = as_text(cells)
        if key(name) in seen:
            raise UserError(f"{file} has two columns named '{name}'. Rename or remove one.")
        if name:
            columns[name] = cells
            seen.add(key(name))
        elif position and cells.notna().any():  # an unnamed first column is the row numbers of R or pandas
            line = cells.first_valid_index()
            raise UserError(
                f"Line {line} of {file} has '{cells[line]}' in column {position + 1}, which has no name. "
                "Name the column, or put quotes round a value that holds the separator."
            )
    return pd.DataFrame(columns, copy=False)


def _data_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Without empty rows, repeated headers, and the units, summaries and notes that exports add at either end."""
    keep = table.notna().any(axis=1)
    if table.empty:
        return table
    repeated = table[(as_text(table.iloc[:, 0]) == table.columns[0]).fillna(False)]
    keep[[line for line, row in repeated.iterrows() if [key(c) for c in row] == [key(c) for c in table]]] = False
    lines = keep.index[keep]
    for position, line in enumerate(lines[:3]):
        if key(table.loc[line].dropna().iloc[0]) == "points possible":  # Canvas puts its settings above that
            keep[lines[: position + 1]] = False
    for line in lines[:1]:
        keep[line] &= not all(re.fullmatch(_UNIT, str(cell)) for cell in table.loc[line].dropna())
    for line in lines[:-6:-1]:
        cells = table.loc[line].dropna()
        note = len(cells) == 1 and table.shape[1] > 2 and re.search(r" |^\W+$", str(cells.iloc[0]))
        if not note and not (re.fullmatch(_SUMMARY, str(cells.iloc[0])) and len(cells) < table.shape[1]):
            break
        keep[line] = False
    return table if keep.all() else table[keep]
