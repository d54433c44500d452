"""Which students of a table have left."""

import re
from contextlib import suppress
from datetime import date, timedelta
from difflib import get_close_matches

import numpy as np
import pandas as pd
from dateutil.parser import parse

from fewlabel.arrays import Array
from fewlabel.errors import UserError, unknown
from fewlabel.reading.cells import categories, key
from fewlabel.reading.headings import match_names

_ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_SPREADSHEETS_DAY_ZERO = date(1899, 12, 30)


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
    meanings = {cell: _has_left(cell) for cell in written}
    unclear = [cell for cell, meaning in meanings.items() if meaning is None]
    if unclear and (left or len(unclear) <= len(meanings) / 2):
        raise UserError(
            f"Does '{unclear[0]}' in '{found[name]}' mean that a student has left? Correct it, or name the values "
            f"that do, as in --left {name}=Withdrawn."
        )
    if unclear:
        remarks.append(f"The column '{found[name]}' has neither dates nor yes and no, so nobody counts as having left.")
        return nobody
    return cells.isin([cell for cell, meaning in meanings.items() if meaning]).to_numpy()


def _has_left(cell: str) -> bool | None:
    """A day that is still to come means no. None where the cell does not say."""
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):
        return _SPREADSHEETS_DAY_ZERO + timedelta(float(cell)) <= date.today()
    if len(re.findall(r"\w+", cell)) >= 3:
        with suppress(ValueError, OverflowError):
            orders = [False] if re.match(r"\d{4}", cell) else [False, True]
            is_past = {parse(cell, dayfirst=day_first).date() <= date.today() for day_first in orders}
            return is_past.pop() if len(is_past) == 1 else None
    return _ANSWERS.get(cell)
