"""Who had handed in what before one day, and with which marks."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array


class DueWork(NamedTuple):
    """The assessments that were due, in the order of their deadlines. Each table has a column for each."""

    names: list[str]
    share: Array  # of the class, who had handed it in
    submitted: Array  # the day, or NaN
    scores: Array  # NaN until the mark was known
    is_missed: Array


def due_work(work: pd.DataFrame, row_of: Array, n_students: int, day: int, *, undated: bool) -> DueWork:
    """`row_of` gives each student's row, or -1. With `undated`, work that has no date counts as known."""
    rows = row_of[work["student"].to_numpy(int)]
    pieces, names = pd.factorize(work["assessment"], sort=True)
    score, submitted, marked, due = (work[name].to_numpy(float) for name in ("score", "submitted", "marked", "due"))
    if undated:
        marked = np.where(np.isnan(submitted), day - 1, marked)
        submitted = np.where(np.isnan(submitted), day - 1, submitted)
    counts = (rows >= 0) & (pieces >= 0)
    score = np.where(marked < day, score, np.nan)

    # Of several attempts, the last counts.
    attempts = np.flatnonzero(counts & work["is_in"].to_numpy(bool) & (submitted < day))
    latest_first = attempts[np.lexsort((np.nan_to_num(score[attempts], nan=-np.inf), submitted[attempts]))][::-1]
    cells = rows * len(names) + pieces
    handed_in = latest_first[np.unique(cells[latest_first], return_index=True)[1]]

    def table(values: Array) -> Array:
        filled = np.full((n_students, len(names)), np.nan)
        filled[rows[handed_in], pieces[handed_in]] = values[handed_in]
        return filled

    days = table(submitted)
    share = (~np.isnan(days)).sum(axis=0) / max(n_students, 1)
    deadline = _medians(table(due))
    # Work with no deadline is due once half of the class has handed it in.
    is_due = (deadline < day) | (np.isnan(deadline) & (share >= 0.5))
    order = np.argsort(np.where(np.isnan(deadline), _medians(days), deadline), kind="stable")
    order = order[is_due[order]]

    is_missed = np.isnan(days)
    has_extension = counts & (due >= day)
    is_missed[rows[has_extension], pieces[has_extension]] = False
    return DueWork(
        [str(name) for name in names[order]], share[order], days[:, order], table(score)[:, order], is_missed[:, order]
    )


def _medians(table: Array) -> Array:
    """Of each column's known values, or NaN."""
    known = [column[~np.isnan(column)] for column in table.T]
    return np.array([np.median(values) if len(values) else np.nan for values in known])
