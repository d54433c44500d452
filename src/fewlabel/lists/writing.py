"""A list as a file."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd

from fewlabel.errors import UserError
from fewlabel.files import replacing, write_csv
from fewlabel.reading.workbook import read_sheets

_EXCEL_ROWS = 2**20 - 1
_XLSXWRITERS_VERSION = b"<AppVersion>12.0000<"
_LIST_SHEET, _NOTES_SHEET = "Ranked", "Read me"
_HEADINGS = ["rank", "score", "prediction", "reason_1", "reason_2", "reason_3"]  # after the id


def write_list(ranked: pd.DataFrame, path: Path) -> None:
    """Whole or not at all, over nothing but an earlier list, and with no cell that a spreadsheet would run."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(ranked) > _EXCEL_ROWS:
        raise UserError(f"A sheet holds {_EXCEL_ROWS:,} rows, and the list has {len(ranked):,}. Use --top, or a .csv.")
    if path.exists() and path.stat().st_size and not _is_list(path, suffix):
        raise UserError(
            f"{path} is not a list as fewlabel wrote it, so it is not replaced. Choose another name, or delete it."
        )
    with replacing(path) as partial:
        if suffix == ".xlsx":
            _write_workbook(ranked, partial)
        elif suffix == ".parquet":
            ranked.to_parquet(partial, index=False)
        else:
            write_csv(ranked, partial)


def _is_list(path: Path, suffix: str) -> bool:
    """A list that has been saved again, or has gained a row or a column, holds someone's work, and is theirs."""
    from pyarrow import parquet

    try:
        if suffix == ".xlsx":
            with ZipFile(path) as archive:  # a program that saves the workbook signs it with its own version
                if _XLSXWRITERS_VERSION not in archive.read("docProps/app.xml"):
                    return False
            sheets = read_sheets(path)
            headings = list(sheets[_LIST_SHEET].iloc[0]) if set(sheets) <= {_LIST_SHEET, _NOTES_SHEET} else []
        elif suffix == ".parquet":
            headings = parquet.read_schema(path).names
        else:
            with path.open(encoding="utf-8", newline="") as file:
                rows = csv.reader(file)
                headings = next(rows)
                if any(len(row) != len(headings) or row[1] != str(rank) for rank, row in enumerate(rows, start=1)):
                    return False
    except Exception:  # whatever cannot be read as a list is none
        return False
    return headings[1:] in (_HEADINGS, [*_HEADINGS, "margin"])


def _write_workbook(ranked: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    # XlsxWriter keeps the rows in files of its own, and leaves them behind if it fails.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, path.open("wb") as file:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch})
        sheet, bold = book.add_worksheet(_LIST_SHEET), book.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for column, name in enumerate(ranked.columns):
            style = book.add_format({"num_format": "0.000"}) if ranked[name].dtype.kind == "f" else None
            sheet.set_column(column, column, 40 if name.startswith("reason_") else 14, style)
            sheet.write_string(0, column, name, bold)
        for line, row in enumerate(ranked.to_numpy(object, na_value=None), start=1):
            for column, value in enumerate(row):
                if isinstance(value, str):
                    sheet.write_string(line, column, value)
                elif value is not None:
                    sheet.write_number(line, column, value)
        notes = book.add_worksheet(_NOTES_SHEET)
        notes.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
        for line, note in enumerate(ranked.attrs.get("notes", [])):
            notes.write_string(line, 0, note)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(f"Cannot write the list: {error}") from error
