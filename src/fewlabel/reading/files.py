"""A table as people save it, from a file or a DataFrame: its cells under their headings, and what was skipped."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from fewlabel.errors import UserError, one_line
from fewlabel.reading.cells import as_text, tidy
from fewlabel.reading.delimited import decode, read_grid
from fewlabel.reading.headings import HEAD_ROWS, find_header, loose_key, match_names, split_headings, with_names
from fewlabel.reading.limits import within_limit, within_memory, within_shape
from fewlabel.reading.rows import non_students
from fewlabel.reading.workbook import read_sheets

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_NAMED = 30  # skipped rows of one kind that a note lists


@dataclass
class RawTable:
    rows: pd.DataFrame  # the index is each row's line in its file, or its position in its DataFrame
    skipped: dict[int, str] = field(default_factory=dict)  # the reason, by that index
    encoding: str | None = None  # unless it is UTF-8
    separator: str | None = None
    remarks: list[str] = field(default_factory=list)  # anything else that the user should know of how it was read

    def notes(self) -> list[str]:
        notes = [f"The file was read as {self.encoding}."] if self.encoding else []
        for reason in dict.fromkeys(self.skipped.values()):
            lines = [str(line) for line, own in self.skipped.items() if own == reason]
            named = ", ".join(lines[:_MOST_NAMED]) + (" and more" if len(lines) > _MOST_NAMED else "")
            rows, unit = (
                ("1 row", self.rows.index.name)
                if len(lines) == 1
                else (f"{len(lines):,} rows", f"{self.rows.index.name}s")
            )
            notes.append(f"Skipped {rows} ({reason}): {unit} {named}.")
        return notes + self.remarks

    @contextmanager
    def naming_encoding(self) -> Iterator[None]:
        """A wrong guess at the encoding shows as a column that cannot be found or read."""
        try:
            yield
        except UserError as error:
            if self.encoding:
                error.args = (f"{error} The file was read as {self.encoding}; dataset.encoding changes that.",)
            raise


def read_table(
    path: Path,
    expected: Iterable[str] = (),
    id_column: str | None = None,
    encoding: str | None = None,
    *,
    of_students: bool = True,
) -> RawTable:
    """A CSV, TSV, spreadsheet or Parquet file, whatever its ending. `expected` names help to find its headings.

    Without `of_students`, as for a log, no row under them is taken for a summary or a note.
    """
    if not path.is_file():
        raise UserError(f"There is no file '{path}'.")
    within_limit("megabytes", path.stat().st_size // 10**6, path.name)
    names = {loose_key(name) for name in (*expected, id_column) if name}
    with path.open("rb") as file:
        signature = file.read(4)
    try:
        if signature == b"PAR1":
            return read_frame(_parquet(path), id_column, path.name)
        if signature in _WORKBOOK_SIGNATURES:
            return _from_grid(
                _fitting_sheet(read_sheets(path), names, path.name), names, id_column, path.name, of_students
            )
    except UserError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise UserError(f"Cannot read {path.name}: {one_line(error)}") from error
    text, encoding = decode(path, encoding)
    grid, separator = read_grid(text, path.name, names)
    del text
    table = RawTable(grid, {}, None if encoding.lower().startswith(("utf-8", "utf8", "ascii")) else encoding, separator)
    with table.naming_encoding():
        found = _from_grid(grid, names, id_column, path.name, of_students)
    table.rows, table.skipped = found.rows, found.skipped
    return table


def read_frame(frame: pd.DataFrame, id_column: str | None = None, source: str = "The DataFrame") -> RawTable:
    """Here an empty row is kept, since only a student could have been given one."""
    within_shape(len(frame), frame.shape[1], source)
    body = frame.reset_index(drop=True).rename_axis("row")
    return _students(with_names(_typed(body), [tidy(name) for name in frame.columns], source), {}, id_column, source)


def _parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import compute, parquet

    metadata, advice = parquet.read_metadata(path), "Leave out any columns that are not needed, or save it as CSV."
    within_shape(metadata.num_rows, metadata.num_columns, path.name)
    chunks = [
        metadata.row_group(g).column(c) for g in range(metadata.num_row_groups) for c in range(metadata.num_columns)
    ]
    n_bytes = sum(max(8 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
    within_memory(n_bytes, path, advice)
    # A text that many rows share is stored once, so it is measured before it is repeated.
    shared = {c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY" and c.has_dictionary_page}
    for column in parquet.ParquetFile(path, read_dictionary=shared).read(sorted(shared)).columns:
        for part in column.chunks if pa.types.is_dictionary(column.type) else []:
            n_bytes += compute.sum(compute.binary_length(part.dictionary).take(part.indices)).as_py() or 0
    within_memory(n_bytes, path, advice)
    frame = pd.read_parquet(path)
    return frame.reset_index(drop=not any(frame.index.names))


def _fitting_sheet(sheets: dict[str, pd.DataFrame], expected: set[str], source: str) -> pd.DataFrame:
    hits = {name: find_header(_head(grid), expected).hits for name, grid in sheets.items() if not grid.empty}
    best = [name for name, count in hits.items() if count == max(hits.values())]
    if len(best) > 1 and hits[best[0]]:
        raise UserError(f"The sheets {', '.join(best)} of {source} all fit. Hide the others, or save one on its own.")
    return sheets[best[0]] if best else pd.DataFrame()


def _head(grid: pd.DataFrame) -> list[list[object]]:
    return grid.head(HEAD_ROWS).to_numpy(object, na_value=None).tolist()


def _from_grid(
    grid: pd.DataFrame, expected: set[str], id_column: str | None, source: str, of_students: bool
) -> RawTable:
    grid = grid.rename_axis("line")
    if not any(cell is not None and tidy(cell) for row in _head(grid) for cell in row):
        raise UserError(f"{source} is empty, or has no headings in its first {HEAD_ROWS} rows.")
    headings, first, start = split_headings(grid, find_header(_head(grid), expected).row)
    above, body = _typed(grid.iloc[:first]), _typed(grid.iloc[start:])
    skipped = dict.fromkeys(above.index[above.notna().any(axis=1)], "above the headings")
    filled = body.notna().any(axis=1)
    between = filled.cummax() & filled[::-1].cummax()[::-1]
    skipped |= dict.fromkeys(body.index[between & ~filled], "empty")
    table = with_names(body if filled.all() else body[filled], headings, source)
    return _students(table, skipped, id_column, source) if of_students else RawTable(table, skipped)


def _typed(cells: pd.DataFrame) -> pd.DataFrame:
    """Each column keeps its type if it has one. The others become stripped text, with NA where it is empty."""
    columns = {}
    for position, (_, column) in enumerate(cells.items()):
        if column.dtype == object:
            column = column.infer_objects()
        is_coded = isinstance(column.dtype, pd.CategoricalDtype)  # which says that its numbers are categories
        columns[position] = as_text(column) if column.dtype.kind in "Om" and not is_coded else column
    return pd.DataFrame(columns, index=cells.index, copy=False)


def _students(table: pd.DataFrame, skipped: dict[int, str], id_column: str | None, source: str) -> RawTable:
    ids = match_names([id_column] if id_column else [], table.columns)
    others = non_students(table, next(iter(ids.values()), None))
    if len(others) == len(table) or table.empty:
        raise UserError(f"{source} has no rows of students.")
    return RawTable(table.drop(index=list(others)) if others else table, dict(sorted((skipped | others).items())))
