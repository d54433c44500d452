"""A list as a file."""

from pathlib import Path

import pandas as pd

from fewlabel.errors import UserError
from fewlabel.files import replacing, write_csv

_EXCEL_ROWS = 2**20 - 1


def write_list(ranked: pd.DataFrame, path: Path) -> None:
    """Whole or not at all, and with no cell that a spreadsheet would run."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(ranked) > _EXCEL_ROWS:
        raise UserError(f"A sheet holds {_EXCEL_ROWS:,} rows, and the list has {len(ranked):,}. Use --top, or a .csv.")
    with replacing(path) as partial:
        if suffix == ".xlsx":
            _write_sheet(ranked, partial)
        elif suffix == ".parquet":
            ranked.to_parquet(partial, index=False)
        else:
            write_csv(ranked, partial)


def _write_sheet(ranked: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet("Ranked"), book.add_format({"bold": True})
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
