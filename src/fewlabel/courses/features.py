"""A class as it was known before one day. Training and predicting both come through here.

Each feature sets a student against the class on that day, mostly as a percentile, so it means the same in a course
with other assignments, scales and deadlines.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.course import FIRST_DAY, Course
from fewlabel.courses.work import DueWork, due_work

LAST_WEEK = 12  # later weeks count as this one
_HALF_LIFE = 7  # days in which an event loses half its weight
_WINDOWS = (3, 7, 14, 28)
_MOST_DEVIATIONS = 3  # a mark further from the mean than this counts as this far

TOPICS = {
    "amount": ["events", "events in 14 days", "events in 28 days", "fading events", "events an active day"],
    "recency": ["days since seen", "events in 3 days", "events in 7 days", "active days in 3", "active days in 7"],
    "regularity": ["active days", "active days in 14", "active days in 28", "active weeks", "longest gap", "in step"],
    "breadth": ["activities", "common activities", "new activities", "current activities", "ahead of class"],
    "trend": ["trend"],
    "missed": ["work missed", "last work missed"],
    "late": ["lateness"],
    "marks": ["mean mark", "last mark", "lowest mark", "mark distance", "lowest mark distance"],
}
WORK_TOPICS = ("missed", "late", "marks")
CONTEXT = ["week", "has work", "has marks"]  # the same for the whole class
NAMES = [*(name for names in TOPICS.values() for name in names), *CONTEXT]
VIEWS = {
    "activity": [name for topic in TOPICS if topic not in WORK_TOPICS for name in TOPICS[topic]] + ["week"],
    "marks": [name for topic in WORK_TOPICS for name in TOPICS[topic]] + CONTEXT[1:],
}
# What staff could rank by without a model: a feature, and its sign as a risk.
RULES = {
    "fewest active days": ("active days", -1),
    "fewest events": ("events", -1),
    "most work missed": ("work missed", 1),
    "lowest marks": ("mean mark", -1),
}
# What a student who is like the class has. Work missed is a difference from the class's share.
TYPICAL = {name: 0.0 if name in TOPICS["missed"] else 0.5 for name in NAMES if name not in CONTEXT}


class Snapshot(NamedTuple):
    students: Array  # positions in the course's `students`
    features: pd.DataFrame
    facts: dict[str, Array]  # the counts behind them, for reasons
    work: DueWork
    weekly_events: Array  # a column for each week


def snapshot(course: Course, week: int, *, undated_work: bool = False) -> Snapshot:
    """With `undated_work`, marks that have no date count too, which is right only for today's list."""
    day = 7 * week
    students = course.enrolled(day)
    row_of = np.full(len(course.students), -1)
    row_of[students] = np.arange(len(students))
    events = _daily_events(course.activity, row_of, len(students), day)
    counts = _activity(events, day) | _breadth(course.visits, row_of, len(students), day)
    features = {name: percentiles(values) for name, values in counts.items()}
    features["trend"] = percentiles(features["events in 7 days"] - features["events"])
    work = due_work(course.work, row_of, len(students), day, undated=undated_work)
    features |= _work(work) | {"week": np.array(min(week, LAST_WEEK))}
    table = np.column_stack([np.broadcast_to(features[name], len(students)) for name in NAMES])
    weekly_events = events[:, -day:].reshape(len(students), week, 7).sum(axis=2)
    return Snapshot(students, pd.DataFrame(table, columns=NAMES), counts, work, weekly_events)


def percentiles(values: Array) -> Array:
    """From 0 to 1, with equal values sharing their middle, and NaN staying NaN."""
    is_known, shares = ~np.isnan(values), np.full(len(values), np.nan)
    # Rounded, so that the order of sums breaks no tie.
    _, position, counts = np.unique(values[is_known].round(8), return_inverse=True, return_counts=True)
    shares[is_known] = (counts.cumsum() - counts / 2)[position] / len(position)
    return shares


def _known(table: pd.DataFrame, column: str, row_of: Array, day: int) -> tuple[Array, Array, Array]:
    """The row, the day and the `column` of each entry that an enrolled student made before the day."""
    rows, days = row_of[table["student"].to_numpy()], table["day"].to_numpy()
    kept = np.flatnonzero((rows >= 0) & (days < day))
    return rows[kept], days[kept], table[column].to_numpy()[kept]


def _daily_events(activity: pd.DataFrame, row_of: Array, n_students: int, day: int) -> Array:
    rows, days, events = _known(activity, "events", row_of, day)
    n_days = day - FIRST_DAY
    return np.bincount(rows * n_days + days - FIRST_DAY, events, n_students * n_days).reshape(n_students, n_days)


def _activity(events: Array, day: int) -> dict[str, Array]:
    n_students, n_days = events.shape
    active, age = events > 0, np.arange(n_days)[::-1]
    in_course = active[:, -day:]
    # For each day, how long the student had been away by its end.
    away = np.arange(1, day + 1) - np.maximum.accumulate(in_course * np.arange(1, day + 1), axis=1)
    counts = {
        "events": events.sum(axis=1),
        "active days": active.sum(axis=1),
        "fading events": np.log1p(events) @ 0.5 ** (age / _HALF_LIFE),
        "days since seen": np.where(active.any(axis=1), active[:, ::-1].argmax(axis=1), n_days),
        "longest gap": away.max(axis=1),
        "active weeks": in_course.reshape(n_students, day // 7, 7).any(axis=2).sum(axis=1),
        "in step": active @ (active.sum(axis=0) / max(n_students, 1)),  # there on the days when the class was
    }
    counts["events an active day"] = counts["events"] / np.maximum(counts["active days"], 1)
    for days in _WINDOWS:
        counts[f"events in {days} days"] = events[:, -days:].sum(axis=1)
        counts[f"active days in {days}"] = active[:, -days:].sum(axis=1)
    return counts


def _breadth(visits: pd.DataFrame, row_of: Array, n_students: int, day: int) -> dict[str, Array]:
    rows, days, activity = _known(visits, "activity", row_of, day)
    users = np.bincount(activity)[activity]  # an activity counts by how many classmates used it
    usual_day = np.bincount(activity, days)[activity] / users
    return {
        "activities": np.bincount(rows, minlength=n_students),
        "common activities": np.bincount(rows, users, n_students),
        "new activities": np.bincount(rows, users * (days >= day - 14), n_students),
        "current activities": np.bincount(rows, users * (usual_day >= day - 14), n_students),
        "ahead of class": np.bincount(rows, users * (days <= usual_day), n_students),
    }


def _work(work: DueWork) -> dict[str, Array]:
    if not work.names:
        return {name: np.array(TYPICAL.get(name, 0.0)) for name in VIEWS["marks"]}
    # Work that nearly everyone hands in counts for more than work that most skip.
    missed = work.is_missed - (1 - work.share)
    marks = np.column_stack([percentiles(column) for column in work.scores.T])
    has_mark = ~np.isnan(marks)
    last = marks.shape[1] - 1 - has_mark[:, ::-1].argmax(axis=1)
    # A percentile hides how far below the others a very low mark is.
    distances = np.column_stack([_distances(column) for column in work.scores.T])
    return {
        "work missed": missed @ work.share / work.share.sum(),
        "last work missed": missed[:, -1] * work.share[-1],
        "lateness": _mean(np.column_stack([percentiles(column) for column in work.submitted.T])),
        "mean mark": _mean(marks),
        "last mark": np.nan_to_num(marks[np.arange(len(marks)), last], nan=0.5),
        "lowest mark": np.nan_to_num(np.fmin.reduce(marks, axis=1), nan=0.5),
        "mark distance": _mean(distances),
        "lowest mark distance": np.nan_to_num(np.fmin.reduce(distances, axis=1), nan=0.5),
        "has work": np.array(1.0),
        "has marks": np.array(float(has_mark.any())),
    }


def _distances(scores: Array) -> Array:
    """From the class's mean in deviations, on a scale from 0 to 1."""
    known = scores[~np.isnan(scores)]
    if len(known) == 0 or known.min() == known.max():
        return scores * 0 + 0.5
    return np.clip(0.5 + (scores - known.mean()) / known.std() / (2 * _MOST_DEVIATIONS), 0, 1)


def _mean(table: Array) -> Array:
    """Of each row's known values. A student with none is typical."""
    n_known = (~np.isnan(table)).sum(axis=1)
    return np.where(n_known > 0, np.nansum(table, axis=1) / np.maximum(n_known, 1), 0.5)
