"""What was learnt about a column at training, and how any file's cells are read to that.

A cell with one meaning gets it. One with several gets the meaning that fits the training range. The other cells never
change that: they can show which decimal mark the file has, or that the file contradicts itself and must be refused.
"""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.errors import UserError
from fewlabel.reading.cells import categories, place
from fewlabel.reading.numbers import DURATION, EMPTY, OUT_OF, PERCENT, PLAIN, SHORT_CLOCK, WORD, Parsed, parse

NUMBER, CATEGORY = "number", "category"
OTHER = "(other)"  # the category of all values that too few students share
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}
UNITS = ("percent", "fraction", "points", *_SECONDS)
_LARGEST_FRACTION = 1.5  # allows for bonus marks
_SLACK = 0.5  # a value fits if it lies beyond an end of the training range by at most this share of that end
_BOOLEANS = {  # as a spreadsheet saves them in other languages
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "prawda", "истина"), "1"),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar", "fałsz", "ложь"), "0"),
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    levels: list[str] = field(default_factory=list)  # of a category
    unit: str = "plain"  # or "percent", "points", "seconds", or "short clock" if all were written like 12:30
    out_of: float | None = None  # the value of a full mark
    low: float = -np.inf  # the training range
    high: float = np.inf
    whole_numbers: bool = False

    def fits(self, values: Array) -> Array:
        return (values >= self.low - _SLACK * abs(self.low)) & (values <= self.high + _SLACK * abs(self.high))


@dataclass(frozen=True)
class Hints:
    """What the user says about a file."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)  # by column, which of several readings holds
    blank: Mapping[str, str] = field(default_factory=dict)  # by column, the number that a blank stands for
    accept: tuple[str, ...] = ()  # columns that are right, however unlike the training rows' they are

    def __post_init__(self) -> None:
        params.one_of("dataset.decimal", self.decimal, None, "point", "comma")
        for name, unit in self.units.items():
            params.one_of(f"The unit of '{name}'", unit, *UNITS)
        for name, number in self.blank.items():
            if not re.fullmatch(r"-?\d+(\.\d+)?", number):
                raise UserError(f"A blank in '{name}' can only stand for a number, got '{number}'.")


class CellReader:
    """Reads the columns of one table."""

    def __init__(self, table: pd.DataFrame, hints: Hints, likely_mark: str | None = None) -> None:
        self.table, self.hints, self.likely_mark = table, hints, likely_mark
        self.parsed = functools.lru_cache(1)(lambda name: parse(table[name], hints.missing))

    def learn_category(self, name: str) -> Column:
        return Column(name, CATEGORY, sorted(set(categories(self.table[name], self.hints.missing)) - {None}))

    def learn_number(self, name: str) -> Column:
        """The unit is that of the cells that name one, and their range says what any bare numbers among them mean."""
        parsed, column = self.parsed(name), Column(name, NUMBER)
        forms, totals = set(parsed.form), set(parsed.out_of[parsed.form == OUT_OF])
        if forms & {DURATION, SHORT_CLOCK}:
            column = replace(column, unit="seconds" if DURATION in forms else "short clock")
        elif PERCENT in forms:
            column = replace(column, unit="percent", out_of=100)
        elif totals:
            column = replace(column, unit="points", out_of=float(totals.pop()) if len(totals) == 1 else None)
        if column.unit != "plain":
            named = parsed._replace(form=np.where(parsed.form == PLAIN, EMPTY, parsed.form))
            column = _with_range(column, self._numbers(column, named, training=True))
        return _with_range(column, self._numbers(column, parsed, training=True))

    def read(self, column: Column, *, training: bool = False) -> Array:
        if column.kind == NUMBER:
            parsed = self.parsed(column.name)
            values = self._numbers(column, parsed, training=training)[parsed.codes]
            return np.where(np.isnan(values), float(self.hints.blank.get(column.name, "nan")), values)
        codes, found = pd.factorize(categories(self.table[column.name], self.hints.missing))
        levels, by_value = set(column.levels), {_value_of(level): level for level in column.levels}
        known = [
            level if level in levels else by_value.get(_value_of(level), OTHER if OTHER in levels else level)
            for level in found
        ]
        return np.array([*known, None], dtype=object)[codes]

    def _numbers(self, column: Column, parsed: Parsed, *, training: bool) -> Array:
        """The value of each distinct cell, in the column's unit."""
        if (words := parsed.form == WORD).any():
            word = parsed.cells[np.flatnonzero(words)[0]]
            fix = f"If it means no value, say so with dataset.missing=[{word}]; else correct the file."
            raise self._error(column, parsed, words, f"is not a number. {fix}")
        numbers = self._with_decimal_mark(column, parsed, training)
        values = np.full(len(numbers), np.nan)
        for form in set(parsed.form) - {EMPTY}:
            own = parsed.form == form
            values[own] = self._in_unit(
                column, parsed, own, _readings(column, form, numbers[own], parsed.out_of[own]), training
            )
        return values

    def _with_decimal_mark(self, column: Column, parsed: Parsed, training: bool) -> Array:
        numbers = np.where(np.isnan(parsed.point), parsed.comma, parsed.point)
        unsure = (np.abs(parsed.point - parsed.comma) > 0) & (parsed.form != EMPTY)
        if not unsure.any():
            return numbers
        both = {"point": parsed.point, "comma": parsed.comma}
        mark, shown = self.hints.decimal, parsed.marks()
        if mark is None and not training:
            fit = {name: _any_reading_fits(column, parsed, values) for name, values in both.items()}
            settled, is_comma = _settled(
                column, np.column_stack(list(both.values())), np.column_stack(list(fit.values()))
            )
            by_range = {("point", "comma")[pick] for pick in set(is_comma[unsure & settled])}
            if len(by_range | shown) > 1 and by_range:
                raise self._error(
                    column,
                    parsed,
                    unsure & settled,
                    f"fits the training range only with another decimal mark than other cells have. {_SAY_MARK}",
                )
            if not (unsure & ~settled).any():
                mark = by_range.pop()
        if mark is None:
            marks = shown or self._marks_of_file
            mark = next(iter(marks)) if len(marks) == 1 else None
        # A comma before three digits is too often a thousands mark to go by the separator.
        if mark is None and not shown and (not training or (np.abs(parsed.point) < np.abs(parsed.comma))[unsure].all()):
            mark = self.likely_mark
        if mark is None:
            raise self._error(column, parsed, unsure, f"can be read in two ways. {_SAY_MARK}")
        return np.where(unsure, both[mark], numbers)

    @functools.cached_property
    def _marks_of_file(self) -> set[str]:
        columns = (parse(cells) for _, cells in self.table.head(2000).items() if cells.dtype.kind == "O")
        return set().union(*(parsed.marks() for parsed in columns if parsed.share_of_numbers() == 1))

    def _in_unit(self, column: Column, parsed: Parsed, own: Array, readings: dict[str, Array], training: bool) -> Array:
        """One of the readings for each of the `own` cells."""
        if list(readings) == [""]:
            return readings[""]
        if self.hints.units.get(column.name) in readings:
            return readings[self.hints.units[column.name]]
        if not readings:
            raise self._error(column, parsed, own, "has another unit than the column has. Write all its cells alike.")
        labels, values = list(readings), np.column_stack(list(readings.values()))
        if training and parsed.form[own][0] == SHORT_CLOCK:
            return readings["minutes"]
        settled, picks = _settled(column, values, column.fits(values))
        differ = np.nanmax(values, axis=1) > np.nanmin(values, axis=1)
        picks = np.where(differ, picks, np.isnan(values).argmin(axis=1))
        chosen = values[np.arange(len(values)), picks]
        doubtful = (differ & ~settled) | (chosen > max(column.high + _SLACK * abs(column.high), _full_mark(column)))
        if len(set(picks[chosen != 0])) > 1 and not doubtful.any():
            doubtful = differ  # some are fractions and others percentages, say
        if doubtful.any():
            cells = np.zeros(len(own), bool)
            cells[own] = doubtful
            fix = (
                "Write all its cells alike."
                if training
                else f"Say which with dataset.units=[{column.name}={labels[column.fits(values).sum(axis=0).argmax()]}]."
            )
            seen = f"the training range of about {column.low:.4g} to {column.high:.4g}"
            problem = f"may be in {' or '.join(labels)}, and {seen} does not settle it"
            raise self._error(column, parsed, cells, f"{problem}. {fix}")
        return chosen

    def _error(self, column: Column, parsed: Parsed, which: Array, problem: str) -> UserError:
        row = np.flatnonzero(which[parsed.codes])[0]
        where = place(self.table, self.table.index[row])
        return UserError(f"'{parsed.cells[parsed.codes[row]]}' in column '{column.name}', {where}, {problem}")


_SAY_MARK = "Say which with dataset.decimal=comma or point."


def _readings(column: Column, form: int, numbers: Array, out_of: Array) -> dict[str, Array]:
    """What cells of one form may be in the column's unit, by the unit that each reading supposes. "" is certain."""
    is_time, full = column.unit in ("seconds", "short clock"), column.out_of or 100
    if column.unit == "plain" and form == PLAIN:
        return {"": numbers}
    found: dict[str, Array] = {}
    if column.unit == "plain" and form >= DURATION:
        found = {unit: numbers / seconds for unit, seconds in _SECONDS.items()}
    elif column.unit == "plain":
        share = numbers / out_of
        found = {"fraction": share} if column.high <= _LARGEST_FRACTION else {"percent": 100 * share}
        if form == OUT_OF:
            found["points"] = numbers
    elif is_time and form == PLAIN:
        found = {unit: numbers * seconds for unit, seconds in _SECONDS.items()}
    elif column.unit == "seconds" and form == SHORT_CLOCK:
        found = {"minutes": numbers, "hours": numbers * 60}
    elif column.unit == "short clock" and form == DURATION:  # a spreadsheet saves 12:30 as 12:30:00
        found = {"seconds": numbers, "minutes": np.where(numbers % 60 == 0, numbers / 60, np.nan)}
    elif is_time and form >= DURATION:
        found = {"": numbers}
    elif not is_time and form in (PERCENT, OUT_OF):
        found = {"": numbers * (full / out_of)}
    elif column.unit == "percent" and form == PLAIN:
        largest = max(_LARGEST_FRACTION, column.high / 100)
        found = {"fraction": np.where(np.abs(numbers) <= largest, numbers * 100, np.nan), "percent": numbers}
    elif form == PLAIN and column.out_of:
        found = {"points": numbers}
    return {unit: values.round(10) for unit, values in found.items()}  # so that 0.57 is 57%, to the last bit


def _full_mark(column: Column) -> float:
    """One student may have it although the training rows' range, which is blurred, ends lower."""
    if column.unit == "plain":
        return 1.0 if column.high <= _LARGEST_FRACTION else 0.0
    return column.out_of or 0.0


def _any_reading_fits(column: Column, parsed: Parsed, numbers: Array) -> Array:
    fit = np.zeros(len(numbers), bool)
    for form in set(parsed.form) - {EMPTY}:
        own = parsed.form == form
        for values in _readings(column, form, numbers[own], parsed.out_of[own]).values():
            fit[own] |= column.fits(values)
    return fit


def _settled(column: Column, values: Array, fit: Array) -> tuple[Array, Array]:
    """For each row of readings: whether just one value fits, and which. Whole numbers fit a column of them best."""
    if column.whole_numbers:
        whole = fit & (values % 1 == 0)
        fit = np.where(whole.any(axis=1, keepdims=True), whole, fit)
    picks = fit.argmax(axis=1)
    rivals = fit & (values != values[np.arange(len(values)), picks][:, None])
    return fit.any(axis=1) & ~rivals.any(axis=1), picks


def _with_range(column: Column, values: Array) -> Column:
    known = values[~np.isnan(values)]
    if not len(known):
        return column
    return replace(column, low=float(known.min()), high=float(known.max()), whole_numbers=not (known % 1).any())


def _value_of(level: str) -> str:
    """Equal for a category that another program or locale wrote differently: 01 and 1, 1,5 and 1.5, TRUE and WAHR."""
    if re.fullmatch(r"\d+([.,]\d+)?", level):
        return repr(float(level.replace(",", "."))).removesuffix(".0")
    return _BOOLEANS.get(level, level)
