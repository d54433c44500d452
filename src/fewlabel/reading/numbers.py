"""The forms that a number is written in, and what each cell could mean. Nothing here chooses between meanings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.reading import lms
from fewlabel.reading.cells import BLANK, as_text, key

EMPTY, WORD, PLAIN, PERCENT, OUT_OF, DURATION, SHORT_CLOCK = range(7)  # the last is 12:30, minutes or hours

_NO_NUMBER = (*BLANK, lms.EXCUSED, "none", "missing", "nat", "inf", "-inf", "infinity", "-infinity")
_PATTERNS = {  # by decimal mark; the other mark may group thousands, or lakhs
    "point": r"[+-]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)(e[+-]?\d+)?",
    "comma": r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?",
}
_TIME_WORDS = {
    "days": "d|days?|tage?n?|d[ií]as?|jours?",
    "h": "h|hrs?|hours?|stunden?|std|horas?|heures?",
    "min": "m|mins?|minut[a-z]*",
    "s": "s|secs?|sek|seg|se[ckg][ou]nd[a-z]*",
}
_ARABIC_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬", "0123456789" * 2 + ".,")
_REWRITES = {
    r"^(\d[\d.,]*) \([\d.,]+ ?%\)$": r"\1",  # Moodle's "13.00 (65.00 %)"
    r"^[a-f][+-]? \((\d[\d.,]* ?%?)\)$": r"\1",  # and its "B (88.00)"
    r"^\((\d[\d.,]*)\)$": r"-\1",  # an accountant's minus
    r"(\d) ?(pts?|points)$": r"\1",
    r"(\d) (out )?of (\d)": r"\1/\3",
    r"^(\d+)h([0-5]\d)$": r"\1:\2:00",
    r"^pt(\d.*[hms])$": r"\1",  # ISO 8601
}
_SPELT_DURATION = rf"(\d+([.,]\d+)? ?({'|'.join(_TIME_WORDS.values())})\.?,? ?)+"


class Parsed(NamedTuple):
    """A column's distinct cells. A number is NaN where it cannot be read with that decimal mark."""

    codes: Array  # each row's place among them; the last stands for a blank
    cells: Array
    form: Array
    point: Array
    comma: Array
    out_of: Array  # the 20 of 13/20, and the 100 of a percentage

    def marks(self) -> set[str]:
        """The decimal marks that some cell leaves no doubt about."""
        only = {
            "point": np.isnan(self.comma) & ~np.isnan(self.point),
            "comma": np.isnan(self.point) & ~np.isnan(self.comma),
        }
        return {mark for mark, cells in only.items() if cells.any()}

    def share_of_numbers(self) -> float:
        forms = self.form[self.codes]
        return float((forms > WORD).sum() / max((forms != EMPTY).sum(), 1))


def parse(cells: pd.Series, missing: Iterable[str] = ()) -> Parsed:
    codes, distinct = pd.factorize(cells)
    if cells.dtype.kind in "iufb":
        point = np.append(np.asarray(distinct, float), np.nan)
        no_value = ~np.isfinite(point) | np.isin(point, pd.to_numeric(list(missing), errors="coerce"))
        point[no_value] = np.nan
        return Parsed(
            codes,
            point,
            np.where(no_value, EMPTY, PLAIN),
            point,
            point,
            point * np.nan,
        )
    shown = as_text(pd.Series([*distinct, None] if cells.dtype == object else distinct.insert(len(distinct), None)))
    text = shown.fillna("").mask(shown.isin(list(missing)), "")
    form, out_of = np.where((text == "").to_numpy(bool), EMPTY, PLAIN), np.full(len(text), np.nan)
    dressed = ~text.str.fullmatch(r"(-?\d[\d.,]*)?").to_numpy(bool)  # most cells are not, and skip the slower steps
    if dressed.any():
        text[dressed], form[dressed], out_of[dressed] = _undressed(text[dressed], missing)
    point, comma = (_read(text, mark) for mark in _PATTERNS)
    is_time = form >= DURATION
    comma[is_time] = point[is_time]
    form[(form != EMPTY) & np.isnan(point) & np.isnan(comma)] = WORD
    return Parsed(codes, shown.array, form, point, comma, out_of)  # type: ignore[arg-type]


def _read(text: pd.Series, mark: str) -> Array:
    fitting = text.where(text.str.fullmatch(_PATTERNS[mark]))
    plain = fitting.str.replace(",", "") if mark == "point" else fitting.str.replace(".", "").str.replace(",", ".")
    numbers = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _undressed(text: pd.Series, missing: Iterable[str]) -> tuple[pd.Series, Array, Array]:
    """Each cell's bare number, its form, and what it is out of. A duration's number is its seconds."""

    def where(pattern: str) -> Array:
        return text.str.fullmatch(pattern).to_numpy(bool)

    text = text.str.normalize("NFKC").str.lower().str.replace("−", "-").str.translate(_ARABIC_DIGITS)
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace(pattern, replacement, regex=True)
    form, out_of = np.full(len(text), PLAIN), np.full(len(text), np.nan)
    form[text.isin([*_NO_NUMBER, *map(key, missing)]).to_numpy(bool) | where(r"#\D[^ ]*|.*∞")] = EMPTY  # #DIV/0!
    percent = where(r".*\d ?%|% ?\d.*")
    form[percent], out_of[percent] = PERCENT, 100
    marks = where(r"\d{1,3}([.,]\d+)? ?/ ?[1-9]\d*([.,]\d{1,2})?")
    if marks.any():
        parts = text[marks].str.split(r" ?/ ?", regex=True, expand=True)
        text[marks], form[marks], out_of[marks] = parts[0], OUT_OF, parts[1].str.replace(",", ".").astype(float)
    short = where(r"\d+:[0-5]\d")
    text[short] = "0:" + text[short]
    times = where(rf"(\d+ days?,? )?\d+:\d+:[0-5]\d([.,]\d+)?|{_SPELT_DURATION}")
    spelt = text[times].str.replace(r"(\d),(\d)", r"\1.\2", regex=True).astype(object)
    for unit, words in _TIME_WORDS.items():
        spelt = spelt.str.replace(rf"(?<=\d) ?({words})(?![a-zí])\.?", f" {unit}", regex=True)
    text[times] = pd.to_timedelta(spelt, errors="coerce").dt.total_seconds().astype(str)
    form[times] = np.where(short[times], SHORT_CLOCK, DURATION)
    text = text.str.replace("^['%€$£¥₹] ?| ?[%€$£¥₹]$", "", regex=True)
    text = text.str.replace("(\\d)[ '’](\\d{3})", r"\1\2", regex=True).str.replace(
        "(\\d)[ '’](\\d{3})", r"\1\2", regex=True
    )
    return text.mask(form == EMPTY, ""), form, out_of
