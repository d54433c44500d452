"""Dates as exports write them, as days since the course began. The time of day does not matter."""

import datetime
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import polars as pl

from fewlabel.courses.course import FIRST_DAY
from fewlabel.courses.settings import Settings
from fewlabel.errors import UserError
from fewlabel.reading.cells import BLANK, as_text

# How each month's name begins in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = "jan|ene|gen", "feb|f[eé]v", "m[aä]a?r|mrt|mrz", "a[pvb]r", "ma[yig]|mei", "jun|juin|giu"
_MONTHS += "jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ck]t|ott|out", "nov", "d[eé][cz]|dic"  # type: ignore[assignment]
_TIME_OF_DAY = r"(?i)(,? +(at +)?|T)\d{1,2}[:.]\d\d(:\d\d\S*)?( ?[ap]\.?m\.?)?( ?([a-z]{1,5}|[+-]\d\d:?\d\d))*$"
ORDERS = ("day-first", "month-first")
_LONGEST_COURSE = 400
_SERIAL_OF_1970 = 25569


def date_part(time: pl.Expr) -> pl.Expr:
    """The text without its time of day. Few of these differ, so they can be read one by one."""
    text = time.cast(pl.String).str.strip_chars()
    seconds = text.str.extract(r"^(\d{10})(\d{3}|\.\d+)?$").cast(pl.Int64)
    serial = text.str.extract(r"^(\d{5})([.,]\d+)?$").cast(pl.Int64)  # a spreadsheet's date, shown as a number
    since_1970 = pl.coalesce(seconds // 86400, serial - _SERIAL_OF_1970)
    return pl.coalesce(since_1970.cast(pl.Int32).cast(pl.Date).cast(pl.String), text.str.replace(_TIME_OF_DAY, ""))


def days_of_column(cells: pd.Series, settings: Settings, file: str) -> pd.Series:
    """NaN for a blank."""
    dates = pl.select(date_part(pl.lit(pl.from_pandas(as_text(cells))))).to_series().to_list()
    days = days_of(set(dates), settings, f"the column '{cells.name}' of {file}")
    return pd.Series([days.get(date, np.nan) for date in dates], cells.index, float)


def days_of(dates: Iterable[str | None], settings: Settings, where: str) -> dict[str, int]:
    """By its text, each date's day. Blanks are left out."""
    texts = sorted(date for date in dates if date and date.lower() not in BLANK)
    orders = [settings.dates] if settings.dates else list(ORDERS)
    readings = [{text: day_of(text, order, settings.start) for text in texts} for order in orders]
    valid = [{text: day for text, day in days.items() if day is not None} for days in readings]
    whole = [days for days in valid if len(days) == len(texts)]
    if not whole:
        best = max(valid, key=len)
        unread = next(text for text in texts if text not in best)
        raise UserError(f"Cannot read the date '{unread}' in {where}. Write dates like 2026-09-21, all in one way.")
    if len(whole) == 1 or whole[0] == whole[1]:
        return whole[0]
    # Read the wrong way round, the first twelve days of a month lie scattered over the whole year.
    plausible = [days for days in whole if all(FIRST_DAY <= day <= _LONGEST_COURSE for day in days.values())]
    spans = [max(days.values()) - min(days.values()) for days in plausible]
    if len(plausible) == 1 or (len(plausible) == 2 and max(spans) > 5 * min(spans)):
        return plausible[int(np.argmin(spans))]
    doubtful = next(text for text in texts if whole[0][text] != whole[1][text])
    raise UserError(
        f"The date '{doubtful}' in {where} can be read in two ways. "
        "Add `dates: day-first` or `dates: month-first` to course.yaml."
    )


def day_of(text: str, order: str, start: datetime.date) -> int | None:
    """Days from `start` to the date, or None if the text is no date in this order."""
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    months = [number for word in words for number, name in enumerate(_MONTHS, start=1) if re.match(name, word)]
    try:
        if months and len(numbers) in (1, 2):  # the last such word, since "martes" comes before "mayo"
            day, *year = sorted(numbers, key=lambda number: len(number) == 4)
            years = [_year(year[0])] if year else [start.year - 1, start.year, start.year + 1]
            days = [
                (datetime.date(one, months[-1], int(day)) - start).days
                for one in years
                if _exists(one, months[-1], day)
            ]
            # A date without a year is the first one that can belong to this course.
            return days[0] if year else next(one for one in days if one >= FIRST_DAY)
        first, second, third = numbers
        if len(first) == 4:
            return (datetime.date(int(first), int(second), int(third)) - start).days
        # No country writes the month first with dots.
        day, month = (first, second) if order == "day-first" or "." in text else (second, first)
        return (datetime.date(_year(third), int(month), int(day)) - start).days
    except ValueError, IndexError, StopIteration, OverflowError:
        return None


def _exists(year: int, month: int, day: str) -> bool:
    return (month, int(day)) != (2, 29) or year % 4 == 0


def _year(digits: str) -> int:
    return int(digits) + (2000 if len(digits) <= 2 else 0)
