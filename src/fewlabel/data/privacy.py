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
    counts = students_by_value(values, person).sort_index()
    distinct, is_rare = counts.index.to_numpy(float), counts.to_numpy() < FEWEST_STUDENTS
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
    stretch = pd.Series(np.where(is_rare, np.cumsum(~is_rare), -1))
    length = stretch.groupby(stretch).transform("size").to_numpy()
    group = np.minimum(stretch.groupby(stretch).cumcount().to_numpy() // size, length // size - 1)
    means = pd.Series(distinct).groupby([stretch, group]).transform("mean").to_numpy()
    # The mean of 1, 2 and 3 is itself a student's number, so such a mean moves half-way to the next.
    at = np.searchsorted(distinct, means - 1e-9 * np.abs(means)).clip(max=len(distinct) - 1)
    following = distinct[np.minimum(at + 1, len(distinct) - 1)]
    means = np.where(np.isclose(distinct[at], means, rtol=1e-9, atol=0), (distinct[at] + following) / 2, means)
    return np.where(length >= size, means, np.nan)
