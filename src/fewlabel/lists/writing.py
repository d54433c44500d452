"""A list as a file, and as a file for each tutor."""

import csv
import json
import re
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import pandas as pd

from fewlabel.errors import UserError
from fewlabel.files import replacing, write_csv
from fewlabel.lists.checksums import Checksums
from fewlabel.lists.risk_list import HEADINGS, RiskList
from fewlabel.lists.saved import LIST_SHEET, NOTES_SHEET, ORIGIN_SHEET
from fewlabel.reading.cells import categories, spellings
from fewlabel.reading.workbook import read_sheets

ENDINGS = (".xlsx", ".html", ".csv", ".parquet")
_EXCEL_ROWS, _PAGE_ROWS = 2**20 - 1, 50_000
_MOST_PARTS = 2000
_XLSXWRITERS_VERSION = b"<AppVersion>12.0000<"
_OUR_PAGE = b'<meta name="generator" content="fewlabel list">'


def write_list(ranked: RiskList, path: Path, per: str | None = None) -> list[Path]:
    """Each file whole or not at all, over nothing but an earlier list. With `per`, a folder beside it has the parts."""
    suffix = path.suffix.lower()
    most_rows = {".xlsx": _EXCEL_ROWS, ".html": _PAGE_ROWS}.get(suffix, len(ranked.rows))
    if len(ranked.rows) > most_rows:
        raise UserError(
            f"A {suffix} file holds {most_rows:,} rows, and the list has {len(ranked.rows):,}. Use --top, or a .csv."
        )
    files = {path: ranked}
    if per:
        folder = path.with_name(f"{path.stem}-by-{_file_name(per)}")
        files |= {folder / f"{path.stem}-{name}{suffix}": part for name, part in _parts(ranked, per).items()}
    checksums = Checksums(path)
    for file in files:
        if file.exists() and file.stat().st_size and (checksums.is_edited(file) or not _is_list(file, ranked.carried)):
            raise UserError(
                f"{file} is not a list as fewlabel wrote it, so it is not replaced. Choose another name, or delete it."
            )
    try:
        for file, own in files.items():
            with replacing(file) as partial:
                _WRITERS[suffix](own, partial)
            checksums.note(file)
    finally:
        checksums.save()
    # A tutor who has no students any more must not be sent last week's.
    for file in sorted(folder.iterdir()) if per else []:
        is_stale = file.with_suffix(suffix) not in files
        if is_stale and file.suffix in ENDINGS and _is_list(file, ranked.carried) and not checksums.is_edited(file):
            file.unlink()
    return list(files)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w@.-]+", "_", text).strip("._")[:50] or "_"


def _parts(ranked: RiskList, column: str) -> dict[str, RiskList]:
    """By a name that is safe for a file."""
    departures = ranked.rows[:0] if ranked.departures is None else ranked.departures
    spelt = spellings(pd.concat([ranked.people[column].astype(object), departures[column].astype(object)]))
    own, of_departures = (pd.Series(categories(rows[column])).fillna("") for rows in (ranked.rows, departures))
    values, parts = sorted({*own, *of_departures}), dict[str, RiskList]()
    if len(values) > _MOST_PARTS:
        raise UserError(f"'{column}' has {len(values):,} values, and at most {_MOST_PARTS:,} files are written.")
    for value in values:
        shown = spelt[value] if value else "none"
        name = _file_name(shown)
        while name.casefold() in map(str.casefold, parts):
            name += "_"
        parts[name] = ranked.only((own == value).to_numpy(), (of_departures == value).to_numpy(), f"{column}: {shown}")
    return parts


def _is_list(path: Path, carried: list[str]) -> bool:
    """A list that has been saved again, or has gained a row or a column, holds someone's work, and is theirs."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".html":
            return _OUR_PAGE in path.read_bytes()[:500]
        if suffix == ".xlsx":
            with ZipFile(path) as archive:  # a program that saves the workbook signs it with its own version
                if _XLSXWRITERS_VERSION not in archive.read("docProps/app.xml"):
                    return False
            sheets = read_sheets(path)
            if not set(sheets) <= {LIST_SHEET, NOTES_SHEET, ORIGIN_SHEET}:
                return False
            headings = list(sheets[LIST_SHEET].iloc[0])
            carried = headings if ORIGIN_SHEET in sheets else []
        elif suffix == ".parquet":
            saved = pd.read_parquet(path)
            headings, carried = list(saved), saved.attrs.get("origin", {}).get("carried", [])
        else:
            with path.open(encoding="utf-8", newline="") as file:
                headings, *rows = csv.reader(file)
            is_in_order = all(int(above[1]) < int(below[1]) for above, below in pairwise(rows))
            if not is_in_order or any(len(row) != len(headings) for row in rows):
                return False
    except Exception:  # whatever cannot be read as a list is none
        return False
    return headings[1:7] == HEADINGS[:6] and set(headings[7:]) <= {
        *HEADINGS,
        *carried,
        *(f"{name} (carried)" for name in HEADINGS),
    }


def _write_page(ranked: RiskList, path: Path) -> None:
    from fewlabel.lists.page import list_page

    path.write_text(list_page(ranked), encoding="utf-8")


def _write_parquet(ranked: RiskList, path: Path) -> None:
    rows = ranked.rows.reset_index(drop=True)
    rows.attrs = {"notes": ranked.all_notes(), "origin": ranked.origin}
    rows.to_parquet(path, index=False)


def _write_workbook(ranked: RiskList, path: Path) -> None:
    import xlsxwriter

    rows = ranked.rows
    # XlsxWriter keeps the rows in files of its own, and leaves them behind if it fails.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, path.open("wb") as file:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch})
        sheet, bold = book.add_worksheet(LIST_SHEET), book.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for column, name in enumerate(rows.columns):
            style = book.add_format({"num_format": "0.000"}) if name in ("score", "margin") else None
            sheet.set_column(column, column, 50 if name.startswith("reason_") else 14, style)
            sheet.write_string(0, column, name, bold)
        for line, row in enumerate(rows.to_numpy(object, na_value=None), start=1):
            for column, value in enumerate(row):
                if isinstance(value, int | float) and not isinstance(value, bool):
                    sheet.write_number(line, column, value)
                elif value is not None:
                    sheet.write_string(line, column, str(value))
        sheet.autofilter(0, 0, len(rows), rows.shape[1] - 1)
        notes = book.add_worksheet(NOTES_SHEET)
        notes.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
        for line, note in enumerate(ranked.all_notes()):
            notes.write_string(line, 0, note)
        origin = book.add_worksheet(ORIGIN_SHEET)
        origin.set_column(0, 1, 30)
        for line, (name, value) in enumerate(ranked.origin.items()):
            origin.write_string(line, 0, name)
            origin.write_string(line, 1, json.dumps(value, ensure_ascii=False))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise OSError(f"Cannot write the list: {error}") from error


_WRITERS = {
    ".xlsx": _write_workbook,
    ".html": _write_page,
    ".parquet": _write_parquet,
    ".csv": lambda ranked, path: write_csv(ranked.rows, path),
}
