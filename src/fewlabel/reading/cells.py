"""What a cell means: a number, a category, or nothing."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError

TEXT = pd.StringDtype("pyarrow")

# "None" is a real answer to many questions, so it is blank only among numbers.
_BLANK = ["", "-", "--", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"]
_BLANK_NUMBER = [*_BLANK, "none", "missing", "#div/0!", "#value!", "#ref!", "#num!", "inf", "-inf"]
_NUMBER = {
    ".": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?",
    ",": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?",
}


def tidy(value: Any) -> str:
    """One spelling of the same text: composed accents, single spaces, and 3 for 3.0."""
    text = " ".join(unicodedata.normalize("NFC", str(value)).replace("\ufeff", "").replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def key(value: Any) -> str:
    """Equal for names and categories that differ only in case, spacing, letter width or a final full stop."""
    return unicodedata.normalize("NFKC", tidy(value)).casefold().removesuffix(".")


def as_text(cells: pd.Series) -> pd.Series:
    """Stripped text, with NA for empty cells."""
    if cells.dtype != TEXT:
        whole = cells.dtype.kind in "fO"  # a spreadsheet has no integers: its id 12 arrives as 12.0
        cells = cells.astype(object).map(_cell_text, na_action="ignore") if whole else cells
    text = cells.astype(TEXT).str.strip()
    return text.mask(text == "")


def _cell_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _by_value(cells: pd.Series, read: Callable[[pd.Series], Any], blank: Any) -> Array:
    """Apply `read` to each distinct value once."""
    codes, distinct = pd.factorize(cells)
    return np.append(np.asarray(read(pd.Series(distinct))), [blank])[codes]


def categories(cells: pd.Series, missing: tuple[str, ...] = ()) -> Array:
    """Each cell's `key`, or None."""
    blank = {*_BLANK, *map(key, missing)}

    def read(distinct: pd.Series) -> Array:
        return np.array([None if (k := key(value)) in blank else k for value in distinct], dtype=object)

    return _by_value(cells, read, None)


def spellings(cells: pd.Series) -> dict[str, str]:
    """The commonest spelling of each category, by its key."""
    counts = as_text(cells).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return {key(value): tidy(value) for value in counts.index[::-1]}


class NumberReader:
    """Reads a file's columns as numbers. A column such as 1,234 takes its decimal mark from the others."""

    def __init__(self, table: pd.DataFrame, decimal: str | None = None, missing: tuple[str, ...] = ()) -> None:
        self.table, self.decimal = table, {"comma": ",", "point": ".", None: None}[decimal]
        self.blank = [*_BLANK_NUMBER, *map(key, missing)]

    def _clean(self, distinct: pd.Series) -> pd.Series:
        text = as_text(distinct).str.lower()
        text = text.mask(text.isin(self.blank)).str.replace("−", "-")
        text = text.str.replace("^['€$£] ?|[ \u00a0\u202f]?[%€$£]$", "", regex=True)
        return text.str.replace("(\\d)[ '’\u00a0\u202f](\\d{3})", r"\1\2", regex=True)

    def _fits(self, text: pd.Series) -> dict[str, pd.Series]:
        return {mark: text.str.fullmatch(pattern).fillna(True).astype(bool) for mark, pattern in _NUMBER.items()}

    def share(self, name: str) -> float:
        """The share of the column's filled cells that are numbers."""
        if self.table[name].dtype.kind in "iuf":
            return 1.0
        counts = self.table[name].value_counts()
        text = self._clean(pd.Series(counts.index))
        filled = counts.to_numpy(int) * text.notna().to_numpy()
        fits = self._fits(text)
        return float(filled[fits["."] | fits[","]].sum() / max(filled.sum(), 1))

    def is_percent(self, name: str) -> bool:
        cells = self.table[name]
        return cells.dtype.kind == "O" and bool(as_text(cells).str.endswith("%").any())

    def read(self, name: str) -> Array:
        cells = self.table[name]
        if cells.dtype.kind in "iufb":
            numbers = cells.to_numpy(float, na_value=np.nan)
        else:
            numbers = _by_value(cells, lambda distinct: self._parse(name, distinct), np.nan)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def _parse(self, name: str, distinct: pd.Series) -> Array:
        text = self._clean(distinct)
        fits = self._fits(text)
        marks = [mark for mark, fit in fits.items() if fit.all()]
        unsure = text.str.contains("[.,]").fillna(False).astype(bool) & fits["."] & fits[","]
        if len(marks) == 1 or not unsure.any():  # no cell could be read in two ways, so each takes its own
            comma = ~fits["."] if len(marks) != 1 else pd.Series(marks == [","], text.index)
        else:
            mark = self.decimal or self._file_mark()
            if mark is None and (not marks or text.str.contains(",").any()):
                raise self._error(name, distinct[unsure], "can be read in two ways", "dataset.decimal=comma or point")
            comma = ~fits["."] | (unsure & (mark == ","))
        if (bad := ~fits["."] & ~fits[","]).any():
            fix = f"dataset.missing=[{distinct[bad].iloc[0]}] if it means no value, or correct the file"
            raise self._error(name, distinct[bad], "is not a number", fix)
        if comma.any():
            text = text.mask(comma, text.str.replace(".", "").str.replace(",", "."))
        return text.str.replace(",", "").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)

    def _file_mark(self) -> str | None:
        """The decimal mark of the columns that leave no doubt, if they agree."""
        marks = set()
        for _, cells in self.table.head(2000).items():
            if cells.dtype.kind == "O":
                fitting = [mark for mark, fit in self._fits(self._clean(cells)).items() if fit.all()]
                marks |= set(fitting if len(fitting) == 1 else [])
        return marks.pop() if len(marks) == 1 else None

    def _error(self, name: str, values: pd.Series, problem: str, fix: str) -> UserError:
        line = self.table.index[self.table[name].isin([values.iloc[0]])][0]
        place = f"{self.table.index.name or 'row'} {line}"
        return UserError(f"'{values.iloc[0]}' in column '{name}', {place}, {problem}. When training, set {fix}.")
