"""Which students of a table have left."""

import re
from datetime import date
from difflib import get_close_matches

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError, unknown
from fewlabel.reading.cells import categories, key
from fewlabel.reading.headings import match_names

_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_HOW_TO_WRITE = "Write dates like 2026-09-21"


def leavers(rows: pd.DataFrame, left: str | None, model_columns: list[str], remarks: list[str]) -> Array:
    """By the column that the user names as COLUMN or COLUMN=VALUE,VALUE; or else by one that is called `left`."""
    name, _, values = (left or "left").partition("=")
    found, nobody = match_names([name], rows.columns), np.zeros(len(rows), bool)
    if left and not found:
        raise unknown("column of those who left", name, rows.columns)
    if not left and (not found or match_names([name], model_columns)):
        return nobody
    cells = pd.Series(categories(rows[found[name]]), dtype=object)
    written = list(cells.dropna().unique())
    if values:
        wanted = [key(values)] if key(values) in written else [key(value) for value in values.split(",")]
        for value in set(wanted) - set(written):
            if get_close_matches(value, set(written) - set(wanted)):
                raise unknown(f"value of '{name}'", value, written)
            remarks.append(f"No student has '{value}' in '{name}'.")
        return cells.isin(wanted).to_numpy()
    meanings = _ANSWERS | _have_dates_passed(written, str(found[name]))
    unclear = [cell for cell in written if cell not in meanings]
    if unclear and (left or len(unclear) <= len(written) / 2):
        raise UserError(
            f"Does '{unclear[0]}' in '{found[name]}' mean that a student has left? Correct it, or name the values "
            f"that do, by giving '{name}=Withdrawn' to --left."
        )
    if unclear:
        remarks.append(f"The column '{found[name]}' has neither dates nor yes and no, so nobody counts as having left.")
        return nobody
    return cells.isin([cell for cell in written if meanings[cell]]).to_numpy()


def _have_dates_passed(cells: list[str], column: str) -> dict[str, bool]:
    """For each cell that is a date with its year, whether that day has come."""
    if not any(re.search(r"\d\d", cell) for cell in cells):
        return {}
    import polars as pl  # here, since most tables have no such dates and need not wait for it

    from fewlabel.courses.dates import ORDERS, date_part, day_of

    texts = pl.select(date_part(pl.lit(pl.Series(cells)))).to_series()
    dates = {cell: text for cell, text in zip(cells, texts) if _has_day_month_and_year(text)}
    readings = []
    for order in ORDERS:
        days = {cell: day_of(text, order, date.today()) for cell, text in dates.items()}
        readings.append({cell: day <= 0 for cell, day in days.items() if day is not None})
    # A date such as 25/11/2026 settles the order for the whole column.
    whole = [reading for reading in readings if dates.keys() == reading.keys()]
    if not whole:
        unread = min(dates.keys() - max(readings, key=len).keys())
        raise UserError(f"Cannot read the date '{unread}' in '{column}'. {_HOW_TO_WRITE}, all in one way.")
    for cell in dates:
        if whole[0][cell] != whole[-1][cell]:
            raise UserError(f"The date '{cell}' in '{column}' may be day-first or month-first. {_HOW_TO_WRITE}.")
    return whole[0]


def _has_day_month_and_year(text: str) -> bool:
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]{3,}", text)
    return len(numbers) >= (2 if words else 3)
