"""Spreadsheets, as grids that hold what their sheets show."""

import datetime
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from fewlabel.reading.limits import within_limit, within_memory

_BYTES_A_CELL = 32  # calamine keeps this for each cell up to a sheet's last row and column, filled or not


def read_sheets(path: Path) -> dict[str, pd.DataFrame]:
    """The visible sheets, by name. Each row's index is its number in the sheet."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    is_ods = zipfile.is_zipfile(path) and _check_size(path)
    grids = {}
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
            grid = pd.DataFrame(sheet.to_python(False, empty_as_none=True), dtype=object)
            for (top, left), (bottom, right) in [] if is_ods else sheet.merged_cell_ranges or []:
                if top < len(grid) and left < grid.shape[1]:
                    grid.iloc[top : bottom + 1, left : right + 1] = grid.iat[top, left]
            grids[about.name] = grid.map(_with_durations_as_text).set_axis(grid.index + 1)
    return grids


def _with_durations_as_text(value: object) -> object:
    """A duration is a time of day to Excel, or a date in its first days, unless its format says otherwise."""
    if isinstance(value, datetime.datetime) and value < datetime.datetime(1900, 2, 1):
        value = value - datetime.datetime(1899, 12, 31)
    return str(value) if isinstance(value, datetime.time | datetime.timedelta) else value


def _check_size(path: Path) -> bool:
    """Calamine takes its memory all at once, so the XML is measured first. Returns whether it is OpenDocument."""
    with zipfile.ZipFile(path) as archive:
        within_memory(sum(member.file_size for member in archive.infolist()), path, "Save the sheet as CSV.")
        names = archive.namelist()
        shared = b"".join(archive.read(name) for name in names if name.endswith("sharedStrings.xml"))
        text_sizes = [len(text) for text in re.split(rb"<(?:\w+:)?si\b", shared)[1:]]
        n_bytes = 0
        for name in names:
            if name == "content.xml":
                n_rows, n_columns, text_bytes = _ods_extent(archive.read(name))
            elif re.search(r"worksheets/[^/]*\.xml$", name):
                n_rows, n_columns, text_bytes = _xlsx_extent(_parts(archive, name), text_sizes)
            else:
                continue
            n_bytes += _BYTES_A_CELL * n_rows * n_columns + text_bytes
            within_memory(
                n_bytes,
                path,
                f"A sheet reaches to row {n_rows:,} and column {n_columns:,}, with {text_bytes // 10**6:,} MB of text. "
                "Delete any stray cell beyond the table, and any columns of long text.",
            )
            within_limit("columns", n_columns, path.name)
    return "content.xml" in names


def _parts(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet's XML, in parts that end between cells."""
    with archive.open(name) as file:
        rest = b""
        while block := file.read(4_000_000):
            part, end, rest = (rest + block).rpartition(b"c>")
            yield part + end


def _xlsx_extent(parts: Iterator[bytes], text_sizes: list[int]) -> tuple[int, int, int]:
    last_row, letters, uses = 0, set(), Counter[bytes]()
    for part in parts:
        filled = re.findall(rb'c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>', part)
        letters |= {column for column, _ in filled}
        last_row = max([last_row, *(int(row) for _, row in filled)])
        uses.update(re.findall(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)', part))
    # A column's letters are a number in base 26.
    columns = [sum((letter - 64) * 26**power for power, letter in enumerate(column[::-1])) for column in letters]
    return last_row, max(columns, default=0), sum(text_sizes[int(text)] * count for text, count in uses.items())


def _ods_extent(xml: bytes) -> tuple[int, int, int]:
    """Here a row or a cell says how many times it is repeated."""

    def repeats(element: bytes, what: bytes) -> int:
        found = re.match(rb'[^>]*number-%s-repeated="(\d+)"' % what, element)
        return int(found[1]) if found else 1

    n_rows = n_columns = text_bytes = 0
    for sheet in xml.split(b"<table:table ")[1:]:
        row_end = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            row_end, column_end = row_end + repeats(row, b"rows"), 0
            for cell in re.split(rb"<table:(?:covered-)?table-cell", row)[1:]:
                column_end += repeats(cell, b"columns")
                if b"value-type" in cell:
                    n_rows, n_columns = max(n_rows, row_end), max(n_columns, column_end)
                    text_bytes += len(cell) * (repeats(row, b"rows") * repeats(cell, b"columns") - 1)
    return n_rows, n_columns, text_bytes
