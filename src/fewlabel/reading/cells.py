"""Cells as text: their one spelling, and whether they are blank."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fewlabel.arrays import Array

TEXT = pd.StringDtype("pyarrow")
# "None" is a real answer to many questions, so it is not here.
BLANK = ("", "-", "--", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n")


def is_category(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "iufb"


def tidy(value: object) -> str:
    """One spelling of the same text: composed accents, single spaces, and 3 for 3.0."""
    text = str(value)
    if text.isascii() and text.isalnum():  # most ids, of which a course has thousands in each table
        return text
    text = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def key(value: object) -> str:
    """Equal for names and categories that differ only in case, spacing, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", tidy(value)).casefold().removesuffix(".")


def as_text(cells: pd.Series) -> pd.Series:
    """Stripped text, with NA for empty cells."""
    if cells.dtype != TEXT and cells.dtype.kind in "fOm":
        cells = cells.astype(object).map(cell_text, na_action="ignore")
    text = cells.astype(TEXT).str.strip()
    return text.mask(text == "")


def cell_text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    if value.is_integer():  # a spreadsheet has no integers: its id 12 arrives as 12.0
        return str(int(value))
    return re.sub(r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\g<1>0", str(value))  # as text, 1.461 could be 1461


def categories(cells: pd.Series, missing: Iterable[str] = ()) -> Array:
    """Each cell's `key`, or None."""
    blank = {*BLANK, *map(key, missing)}
    codes, distinct = pd.factorize(cells)
    return np.array([*(None if key(value) in blank else key(value) for value in distinct), None], dtype=object)[codes]


def spellings(cells: pd.Series) -> dict[str, str]:
    """The commonest spelling of each category, by its key."""
    counts = cells.value_counts()
    counts = counts[counts > 0].groupby(tidy).sum().sort_values(ascending=False, kind="stable")
    return {key(value): value for value in counts.index[::-1]}


def place(cells: pd.Series | pd.DataFrame, label: object) -> str:
    """Such as "line 7" of a file, or "row 7" of a DataFrame."""
    return f"{cells.index.name or 'row'} {label}"
