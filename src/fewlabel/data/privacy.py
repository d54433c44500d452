"""What a model may learn from a user's file: only text and numbers that several students share.

Models, generators and stored summaries never see anything else, so whatever they keep, it is no one student's value.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.reading.columns import CATEGORY, OTHER, Column

FEWEST_STUDENTS = 5


def students_by_value(values: Array | pd.Series, person: Array | None) -> pd.Series:
    """For each value, how many students have it. A student with many rows counts once."""
    cells = pd.Series(np.asarray(values))
    if person is None:
        return cells.value_counts()
    return pd.DataFrame({"value": cells, "person": person}).drop_duplicates()["value"].value_counts()


def count_students(rows: Array | pd.Series, person: Array | None) -> int:
    return int(rows.sum()) if person is None else len(np.unique(person[np.asarray(rows)]))


def shareable(column: Column, cells: pd.Series, person: Array | None) -> tuple[Column, pd.Series] | str:
    """The column without its rare categories, or with a range that is no student's; or why it must be left out."""
    if count_students(cells.notna(), person) < FEWEST_STUDENTS:
        return f"fewer than {FEWEST_STUDENTS} students have a value"
    if column.kind != CATEGORY:
        values = blurred(cells.to_numpy(float), person)
        return replace(column, low=float(np.nanmin(values)), high=float(np.nanmax(values))), cells
    counts = students_by_value(cells, person)
    common = sorted(counts.index[counts >= FEWEST_STUDENTS])
    if not common:
        return f"no value is shared by {FEWEST_STUDENTS} students"
    rare = cells.notna() & ~cells.isin(common)
    # Too few rare rows would make "(other)" a category of their own, so they join the largest.
    merged = cells.mask(rare, OTHER if count_students(rare, person) >= FEWEST_STUDENTS else counts[common].idxmax())
    if rare.any() and merged.nunique(dropna=False) == 1:
        return f"fewer than {FEWEST_STUDENTS} students differ from the rest"
    return replace(column, levels=sorted(merged.dropna().unique())), merged


def blurred(values: Array, person: Array | None) -> Array:
    """Each number that few students have becomes the mean of several such neighbours. The order is kept."""
    counts = students_by_value(values, person)
    order = np.argsort(counts.index.to_numpy())
    distinct, is_rare = counts.index.to_numpy(float)[order], counts.to_numpy()[order] < FEWEST_STUDENTS
    if not is_rare.any():
        return values
    # A small class would be left with two or three values a column, so its means are of fewer.
    size = int(np.clip(counts.sum() // 10, 2, FEWEST_STUDENTS))
    new = np.where(is_rare, _group_means(distinct, is_rare, size), distinct)
    # A few rare numbers between common ones take their nearest neighbour's value, since their mean would show them.
    placed = np.flatnonzero(~np.isnan(new))
    if len(placed):
        nearest = np.searchsorted((distinct[placed][1:] + distinct[placed][:-1]) / 2, distinct)
        new = new[placed[nearest]]
    return np.append(new, np.nan)[np.searchsorted(distinct, values)]


def _group_means(distinct: Array, is_rare: Array, size: int) -> Array:
    """Within each stretch of rare numbers, the mean of each `size` in a row. NaN in a stretch that is too short."""
    starts = np.flatnonzero(np.diff(is_rare, prepend=~is_rare[0]))
    lengths = np.diff(starts, append=len(distinct))
    length, place = lengths.repeat(lengths), np.arange(len(distinct)) - starts.repeat(lengths)
    # What is left over at the end of a stretch joins its last group.
    group = np.cumsum((place == 0) | ((place % size == 0) & (place + size <= length))) - 1

    def mean_of(numbers: Array) -> Array:
        return (np.bincount(group, numbers) / np.bincount(group))[group]

    means = mean_of(distinct)
    # The mean of 1, 2 and 3 is itself a student's number, so such a mean moves half-way to the next.
    rounding = 1e-9 * mean_of(np.abs(distinct))
    at = np.searchsorted(distinct, means - rounding).clip(max=len(distinct) - 1)
    following = distinct[np.minimum(at + 1, len(distinct) - 1)]
    means = np.where(np.abs(distinct[at] - means) <= rounding, (distinct[at] + following) / 2, means)
    return np.where(length >= size, means, np.nan)
