"""Cohorts in order of time. Where their names leave the order in doubt, the user is asked."""

import itertools
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError
from fewlabel.reading.cells import categories, key, place, spellings

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = "|".join(_MONTHS) + "|january|february|march|april|june|july|august|sept|september|october|november|december"
# The month in which a term starts in the north. "Fall" and the words after the bar are only used there.
_SEASONS = {
    3.5: ("spring|primavera", "sp|spr|frühling|frühjahr|printemps|lente|wiosna|bahar|весна|εαρινό|春季?"),
    6.5: ("summer|verano|verão", "su|sum|sommer|sommersemester|ss|sose|été|estate|zomer|lato|letni|yaz|лето|夏季?"),
    9.5: ("autumn|otoño|outono", "fall|fa|herbst|automne|autunno|herfst|jesień|güz|осень|秋季?"),
    12.5: ("winter|invierno|inverno", "wi|win|ws|wise|wintersemester|hiver|zima|zimowy|kış|зима|χειμερινό|冬季?"),
}
_ACADEMIC_YEAR_STARTS = 8


class _Convention(NamedTuple):
    """One way to read the names. An order is certain if every way gives it."""

    southern: bool
    winter_opens_year: bool
    day_first: bool


class _Time(NamedTuple):
    first_month: float  # counted from the year 0
    last_month: float
    pattern: str  # what is left of the name, with # for each number
    numbers: tuple[int, ...]


def read_cohorts(cells: pd.Series, order: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Each row's cohort, from 0 for the earliest; and their names. `order` is the user's, if there is one."""
    codes, keys = pd.factorize(categories(cells))
    if (codes < 0).any():
        raise UserError(f"The cohort column '{cells.name}' has no value in {place(cells, cells.index[codes < 0][0])}.")
    spelt, found = spellings(cells), list(keys)
    ordered = [key(name) for name in order if key(name) in found] if order else _certain_order(found)
    if sorted(ordered) != sorted(found):
        problem = "must name each cohort once" if order else "is needed, since the names do not show which came first"
        names = ",".join(spelt[name] for name in found[:60])
        raise UserError(
            f"The order of '{cells.name}' {problem}. Put them in order, earliest first: dataset.cohort_order=[{names}]"
        )
    return np.array([ordered.index(name) for name in found])[codes], [spelt[name] for name in ordered]


def _certain_order(names: list[str]) -> list[str]:
    """Empty if there is none."""
    orders = set()
    northern = any(
        re.search(rf"(?<![^\W\d])({north})(?![^\W\d])", name) for name in names for _, north in _SEASONS.values()
    )
    for southern, *others in itertools.product((False, True), repeat=3):
        times = {name: _time_of(name, _Convention(southern and not northern, *others)) for name in names}
        order = sorted(names, key=times.__getitem__)
        if not all(_precedes(times[earlier], times[later]) for earlier, later in itertools.pairwise(order)):
            return []
        orders.add(tuple(order))
    return list(orders.pop()) if len(orders) == 1 else []


def _precedes(earlier: _Time, later: _Time) -> bool:
    return earlier.last_month < later.first_month or (earlier[:3] == later[:3] and earlier.numbers < later.numbers)


def _time_of(name: str, convention: _Convention) -> _Time:
    month, is_winter, rest = _month_of(name, convention)
    months: tuple[float, float]
    span = re.search(r"(?<![\d/.-])((?:19|20)?\d\d) ?[-/–] ?((?:19|20)?\d\d)(?![\d/.-])", rest)
    # 2011-12 may be a month, and then its neighbours have the same shape.
    if span and int(span[2]) % 100 == (int(span[1]) + 1) % 100 and not (span[0][4:5] == "-" and int(span[2]) <= 12):
        found, start = span, 12 * _full_year(span[1])
        if month is None:
            months = (start + _ACADEMIC_YEAR_STARTS, start + _ACADEMIC_YEAR_STARTS + 11.9)
        else:
            month = 12.5 if is_winter else month
            months = (start + month + (12 if month < _ACADEMIC_YEAR_STARTS else 0),) * 2
    else:
        short_year = r"(?<!\d)\d\d(?!\d)" if month is not None else r"(?<=^[a-z])[123]\d$"  # Fall 23, or F23
        year = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", rest) or re.search(short_year, rest)
        if year is None:
            # A counter, as in "Cohort 3", or a code that begins with its year. 0923 may be September 2023.
            counter = re.fullmatch(r"\D*(\d\d?|(19|20)\d{3,6})\D*", name)
            return _Time(-np.inf, np.inf, re.sub(r"\d+", "#", name), (int(counter[1]),) if counter else ())
        found, start = year, 12 * _full_year(year[0])
        if re.search(r"\b[af]y ?\d", rest):  # an academic or fiscal year, whose first month is not known
            month = None
        months = (start, start + 11.9) if month is None else (start + month - 1,) * 2
    others = rest[: found.start()] + " " + rest[found.end() :]
    # 2024A, 2024B and OULAD's 2013J are in the order of the alphabet, but 2024S and 2024F are not.
    others = re.sub(r"^\W*([a-dj])$", lambda letter: str(ord(letter[1])), others)
    numbers = tuple(map(int, re.findall(r"\d+", others)))
    if convention.day_first and found.start() > 0:
        numbers = numbers[::-1]
    return _Time(months[0], months[1], re.sub(r"\d+", "#", others).strip(), numbers)


def _month_of(name: str, convention: _Convention) -> tuple[float | None, bool, str]:
    """The month that a word in the name stands for, whether it is winter, and the name without that word."""
    word = r"(?<![^\W\d])({})(?![^\W\d])"
    if found := re.search(word.format(_MONTH), name):
        return _MONTHS.index(found[0][:3]) + 1, False, name.replace(found[0], " ")
    for month, words in _SEASONS.items():
        if found := re.search(word.format("|".join(words)), name):
            if convention.southern and not re.search(r"\d\d ?[-/–] ?\d\d", name):  # its years are calendar years
                month = (month + 5) % 12 + 1
            is_winter = month > 12
            return 1 if is_winter and convention.winter_opens_year else month, is_winter, name.replace(found[0], " ")
    return None, False, name


def _full_year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    return int(digits) + (1900 if int(digits) >= 70 else 2000)
