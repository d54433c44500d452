"""A class as it was known before one day. Training and predicting both come through here.

Each feature sets a student against the class on that day, mostly as a percentile, so it means the same in a course
with other assignments, scales and deadlines.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fewlabel.arrays import Array
from fewlabel.courses.course import FIRST_DAY, Course

LAST_WEEK = 12  # later weeks count as this one
_HALF_LIFE = 7  # days in which an event loses half its weight
_WINDOWS = (3, 7, 14, 28)

TOPICS = {
    "amount": ["events", "events in 14 days", "events in 28 days", "fading events", "events an active day"],
    "recency": ["days since seen", "events in 3 days", "events in 7 days", "active days in 3", "active days in 7"],
    "regularity": ["active days", "active days in 14", "active days in 28", "active weeks", "longest gap", "in step"],
    "breadth": ["activities", "common activities", "new activities"],
    "trend": ["trend"],
    "missed": ["work missed", "last work missed"],
    "late": ["lateness"],
    "marks": ["mean mark", "last mark", "lowest mark"],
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
    facts: pd.DataFrame  # the counts behind them, for reasons


def snapshot(course: Course, week: int, *, undated_work: bool = False) -> Snapshot:
    """With `undated_work`, marks that have no date count too, which is right only for today's list."""
    day = 7 * week
    students = course.enrolled(day)
    row_of = np.full(len(course.students), -1)
    row_of[students] = np.arange(len(students))
    counts = _activity(course.activity, row_of, len(students), day) | _breadth(
        course.visits, row_of, len(students), day
    )
    features = {name: _percentiles(values) for name, values in counts.items()}
    features["trend"] = _percentiles(features["events in 7 days"] - features["events"])
    work, work_facts = _work(course.work, row_of, len(students), day, undated_work)
    table = pd.DataFrame(features | work).assign(week=float(min(week, LAST_WEEK)))
    return Snapshot(students, table[NAMES], pd.DataFrame(counts | work_facts))


def _percentiles(values: Array) -> Array:
    """From 0 to 1, with equal values sharing their middle. Rounded first, so that the order of sums breaks no tie."""
    return (rankdata(np.round(values, 8)) - 0.5) / max(len(values), 1)


def _known(table: pd.DataFrame, row_of: Array, day: int) -> tuple[Array, pd.DataFrame]:
    """The entries of enrolled students before the day, and each one's row."""
    rows = row_of[table["student"].to_numpy()]
    keep = (rows >= 0) & (table["day"].to_numpy() < day)
    return rows[keep], table[keep]


def _activity(activity: pd.DataFrame, row_of: Array, n_students: int, day: int) -> dict[str, Array]:
    rows, known = _known(activity, row_of, day)
    n_days = day - FIRST_DAY
    cells = rows * n_days + known["day"].to_numpy() - FIRST_DAY
    events = np.bincount(cells, known["events"], n_students * n_days).reshape(n_students, n_days)
    active, age = events > 0, np.arange(n_days)[::-1]
    in_course = active[:, -day:]
    # For each day, how long the student had been away by its end.
    away = np.arange(1, day + 1) - np.maximum.accumulate(in_course * np.arange(1, day + 1), axis=1)
    counts = {
        "events": events.sum(axis=1),
        "active days": active.sum(axis=1),
        "fading events": np.log1p(events) @ 0.5 ** (age / _HALF_LIFE),
        "events an active day": events.sum(axis=1) / np.maximum(active.sum(axis=1), 1),
        "days since seen": np.where(active.any(axis=1), active[:, ::-1].argmax(axis=1), n_days),
        "longest gap": away.max(axis=1),
        "active weeks": in_course.reshape(n_students, day // 7, 7).any(axis=2).sum(axis=1),
        "in step": active @ (active.sum(axis=0) / max(n_students, 1)),  # there on the days when the class was
    }
    for days in _WINDOWS:
        counts[f"events in {days} days"] = events[:, -days:].sum(axis=1)
        counts[f"active days in {days}"] = active[:, -days:].sum(axis=1)
    return counts


def _breadth(visits: pd.DataFrame, row_of: Array, n_students: int, day: int) -> dict[str, Array]:
    rows, known = _known(visits, row_of, day)
    activity = known["activity"].to_numpy()
    users = np.bincount(activity)[activity]
    is_new = known["day"].to_numpy() >= day - 14
    return {
        "activities": np.bincount(rows, minlength=n_students),
        "common activities": np.bincount(rows, users, n_students),  # each counts by how many classmates used it
        "new activities": np.bincount(rows, users * is_new, n_students),
    }


def _work(
    work: pd.DataFrame, row_of: Array, n_students: int, day: int, undated: bool
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The features of handing in and of marks, and the counts behind them."""
    work = work.assign(row=row_of[work["student"].to_numpy(int)]).query("row >= 0")
    not_yet_due = work[work["due"] >= day]
    work = work[work["is_in"].astype(bool)]
    if undated:
        has_no_date = work["submitted"].isna()
        work = work.assign(**{name: work[name].mask(has_no_date, day - 1) for name in ("submitted", "marked")})
    handed_in = (
        work[work["submitted"] < day]
        .sort_values(["submitted", "score"])
        .drop_duplicates(["assessment", "row"], keep="last")
    )
    share = handed_in.groupby("assessment").size() / max(n_students, 1)
    deadline = handed_in.groupby("assessment")["due"].median()
    # Work with no deadline is due once half of the class has handed it in.
    is_due = (deadline < day) | (deadline.isna() & (share >= 0.5))
    order = (
        deadline.fillna(handed_in.groupby("assessment")["submitted"].median())[is_due].sort_values(kind="stable").index
    )
    due = handed_in[handed_in["assessment"].isin(order)]
    column = order.get_indexer(due["assessment"])

    def by_assessment(values: pd.Series) -> Array:
        table = np.full((n_students, len(order)), np.nan)
        table[due["row"], column] = values
        return table

    def within_class(table: Array) -> pd.DataFrame:
        ranks = pd.DataFrame(table).round(8).rank()
        return (ranks - 0.5) / ranks.count()

    submitted = by_assessment(due["submitted"])
    marks = within_class(by_assessment(due["score"].where(due["marked"] < day)))
    # Work that nearly everyone hands in counts for more than work that most skip.
    weights = share[order].to_numpy()
    is_missed = np.isnan(submitted)
    extensions = not_yet_due[not_yet_due["assessment"].isin(order)]
    is_missed[extensions["row"], order.get_indexer(extensions["assessment"])] = False
    missed = is_missed - (1 - weights)
    features = {
        "work missed": missed @ weights / weights.sum() if len(order) else 0.0,
        "last work missed": missed[:, -1] * weights[-1] if len(order) else 0.0,
        "lateness": within_class(submitted).mean(axis=1).fillna(0.5),
        "mean mark": marks.mean(axis=1).fillna(0.5),
        "last mark": marks.ffill(axis=1).iloc[:, -1].fillna(0.5) if len(order) else 0.5,
        "lowest mark": marks.min(axis=1).fillna(0.5),
        "has work": float(len(order) > 0),
        "has marks": float(marks.notna().any(axis=None)),
    }
    facts = {"pieces due": len(order), "pieces missed": is_missed.sum(axis=1)}
    return _as_columns(features, n_students), _as_columns(facts, n_students)


def _as_columns(values: dict[str, object], n_rows: int) -> dict[str, Array]:
    return {name: np.broadcast_to(np.asarray(value, float), n_rows) for name, value in values.items()}
