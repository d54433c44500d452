"""A course folder as a `Course`: its tables joined by student, and an account of what could not be joined."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from fewlabel.arrays import Array
from fewlabel.courses.course import ACTIVITY, FIRST_DAY, VISITS, WORK, Course
from fewlabel.courses.dates import days_of_column
from fewlabel.courses.grades import is_long, read_work
from fewlabel.courses.log import PERSON, Log, read_log
from fewlabel.courses.people import match, ways_of_naming
from fewlabel.courses.settings import Settings, read_settings
from fewlabel.errors import UserError
from fewlabel.reading import lms
from fewlabel.reading.cells import as_text, key
from fewlabel.reading.files import read_table
from fewlabel.reading.limits import within_limit

_MOST_NAMED = 5
Ways = dict[str, pd.Series]


def read_course(folder: Path) -> Course:
    settings, notes = read_settings(folder), list[str]()
    log = read_log(settings)
    if log.days.is_empty():
        raise UserError(f"The log in {folder} has no event from {settings.start} on. Check `start` in course.yaml.")
    roster, grades, outcomes = (_table(name, settings, notes) for name in ("roster", "grades", "outcomes"))
    actors = _actors(log, settings)
    gradebook = None if grades is None or is_long(grades, settings) else grades
    is_listed = roster is not None or gradebook is not None
    if roster is not None:
        students, known = _listed_class(roster, roster, settings)
    elif gradebook is not None:
        naming = list(ways_of_naming(gradebook, settings).keys() & set(gradebook))
        students, known = _listed_class(gradebook[naming], gradebook, settings)
    else:
        students, known = _logged_class(actors)
    within_limit("students in a course", len(students), folder.name)

    actors["student"] = _students_of(actors, known, is_listed=is_listed)
    is_staff = _named_as_staff(students, known, actors, settings)
    students.loc[is_staff, "left"] = -np.inf
    actors.loc[actors["student"].isin(np.flatnonzero(is_staff)), ["student", "staff_from"]] = [-1, FIRST_DAY]
    activity, visits = (_by_student(table, actors) for table in (log.days, log.visits))
    visits = (
        visits.group_by("student", "activity").agg(pl.col("day").min()).with_columns(pl.col("activity").rank("dense"))
    )
    notes += _log_notes(log, actors, students, is_listed=is_listed)

    work = pd.DataFrame(columns=WORK, dtype=float)
    if grades is not None:
        work = read_work(grades, _matched(grades, known, settings, "the grades", notes), settings)
        if len(undated := work.loc[work["submitted"].isna() & work["is_in"], "assessment"].unique()):
            notes.append(
                f"These marks have no date, so they count only in a list without --week: {_some(undated)}. "
                "Give their due dates in course.yaml to use them always."
            )
    students["outcome"] = None
    if outcomes is not None:
        students["outcome"] = _outcomes(
            outcomes, _matched(outcomes, known, settings, "the outcomes", notes), students, settings
        )
    return Course(
        folder.resolve().name,
        students,
        activity.to_pandas()[ACTIVITY],
        visits.to_pandas()[VISITS],
        work,
        log.last_day(),
        notes,
    )


def _table(name: str, settings: Settings, notes: list[str]) -> pd.DataFrame | None:
    files = settings.files(name)
    if len(files) > 1:
        raise UserError(f"{settings.folder} has both {files[0].name} and {files[1].name}. Keep one.")
    if not files:
        return None
    student = settings.columns.get("student", ["student"])
    raw = read_table(files[0], student, student[0], settings.encoding)
    notes += [f"{files[0].name}: {note}" for note in raw.notes()]
    return raw.rows


def _actors(log: Log, settings: Settings) -> pd.DataFrame:
    """Everyone in the log, by name and Moodle id, with their events and the days that they first came and taught."""
    actors = log.days.group_by(PERSON).agg(
        events=pl.col("events").sum(), joined=pl.col("day").min(), staff_from=pl.col("day").filter("by_staff").min()
    )
    table = actors.sort(PERSON).to_pandas()
    table.loc[table["name"].map(key).isin(map(key, settings.staff)), "staff_from"] = FIRST_DAY
    # Only some of Moodle's rows have an id. The others belong to the one person with that name, if there is just one.
    ids = table["moodle_id"].astype("string").replace("", None)
    n_ids = ids.groupby(table["name"]).transform("nunique")
    table["id"] = ids.fillna(ids.groupby(table["name"]).transform("first").where(n_ids == 1))
    table["is_namesake"] = n_ids > 1
    table["label"] = table["name"].mask(table["is_namesake"], table["name"] + " (id " + table["id"].astype(str) + ")")
    return table


def _listed_class(columns: pd.DataFrame, table: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, list[Ways]]:
    """The class of a roster or a gradebook, and the ways in which that names them."""
    is_first = ~table.duplicated().to_numpy()
    ways = {name: cells[is_first].reset_index(drop=True) for name, cells in ways_of_naming(table, settings).items()}
    ids = next((cells for cells in ways.values() if cells.notna().all() and cells.is_unique), None)
    if ids is None:
        first = next(iter(ways.values()))
        problem = (
            f"'{first[first.duplicated()].iloc[0]}' has several rows" if first.notna().all() else "a row has no student"
        )
        raise UserError(
            f"In the roster or gradebook of {settings.folder.name}, {problem}. Give each student one row, with an id."
        )
    students = columns[is_first].reset_index(drop=True)
    left = settings.heading("left", students.columns)
    days = days_of_column(students[left], settings, "the roster") if left else np.nan
    return students.assign(student=ids, joined=-np.inf, left=days), [ways]


def _logged_class(actors: pd.DataFrame) -> tuple[pd.DataFrame, list[Ways]]:
    """Without a list, a student is anyone who has been in the log so far, and has not acted as staff."""
    named = actors[~actors["is_namesake"] | actors["id"].notna()]
    people = named.groupby(named["label"].rename("student")).agg(
        joined=("joined", "min"), left=("staff_from", "min"), name=("name", "first"), id=("id", "first")
    )
    people = people.reset_index()
    ways = {name: as_text(people[name]) for name in ("student", "id", "name")}
    return people[["student", "joined", "left"]], [ways]


def _students_of(actors: pd.DataFrame, known: list[Ways], *, is_listed: bool) -> Array:
    """Each actor's position in the class, or -1. The log's own names for them then join the known ways."""
    if not is_listed:
        return pd.Index(known[0]["student"]).get_indexer(actors["label"])
    students = match(known, {"id": as_text(actors["id"]), "name": as_text(actors["name"])}, "the log")
    is_in = students >= 0
    if not is_in.any():
        raise UserError(
            f"Nobody in the log, such as '{actors['name'].iloc[0]}', is in the roster or gradebook. "
            "Give that a column which names students as the log does."
        )
    # A teacher may be a student's namesake, and is then not that student.
    students[actors["is_namesake"] & actors["staff_from"].notna()] = -1
    people = actors[students >= 0].groupby(students[students >= 0])
    if len(shared := people["name"].first()[people["id"].nunique() > 1]):
        raise UserError(
            f"The log has several people called '{shared.iloc[0]}'. Give the roster a column of Moodle's user ids, "
            "which the log's descriptions show."
        )
    n_students = len(next(iter(known[0].values())))
    known.append({way: as_text(people[way].first().reindex(range(n_students))) for way in ("id", "name")})
    return students


def _named_as_staff(students: pd.DataFrame, known: list[Ways], actors: pd.DataFrame, settings: Settings) -> Array:
    """Those of the class whom `course.yaml` or a column of roles calls staff."""
    is_staff, staff = np.zeros(len(students), bool), {key(name): name for name in settings.staff}
    if role := settings.heading("role", students.columns, "roles"):
        is_staff |= as_text(students[role]).str.contains(lms.STAFF_ROLE).to_numpy(bool, na_value=False)
    if staff:
        ways = [cells.map(key, na_action="ignore") for source in known for cells in source.values()]
        is_staff |= np.any([cells.isin(staff) for cells in ways], axis=0)
        for name in staff.keys() - set(pd.concat([*ways, actors["name"].map(key)])):
            close = get_close_matches(staff[name], actors["name"].unique(), n=1)
            hint = f"Did you mean '{close[0]}'?" if close else "Write the name as they do, or leave it out for now."
            raise UserError(f"'{staff[name]}', under `staff` in course.yaml, is in none of the course's files. {hint}")
    return is_staff


def _by_student(table: pl.DataFrame, actors: pd.DataFrame) -> pl.DataFrame:
    students = pl.from_pandas(actors.loc[actors["student"] >= 0, [*PERSON, "student"]])
    return table.join(students, on=PERSON).drop(PERSON)


def _some(names: Iterable[object]) -> str:
    listed = [str(name) for name in names]
    more = f" and {len(listed) - _MOST_NAMED:,} more" if len(listed) > _MOST_NAMED else ""
    return ", ".join(listed[:_MOST_NAMED]) + more


def _log_notes(log: Log, actors: pd.DataFrame, students: pd.DataFrame, *, is_listed: bool) -> list[str]:
    is_staff = actors["staff_from"].notna().groupby(actors["name"]).transform("any") & (
        (actors["student"] < 0) | (not is_listed)
    )
    is_student = (actors["student"] >= 0) & ~is_staff
    n_seen = actors.loc[is_student, "student"].nunique()
    notes = [f"Matched {actors['events'][is_student].sum():,.0f} events to {n_seen:,} students."]
    if is_listed and n_seen < len(students):
        unseen = students.drop(index=actors.loc[is_student, "student"].unique())
        if len(names := unseen.loc[unseen["left"] != -np.inf, "student"]):
            notes.append(f"Students with no event in the log ({len(names):,}): {_some(names)}.")
    for who, rows in (
        ("staff", actors[is_staff]),
        ("people who are not in the class", actors[~is_student & ~is_staff]),
    ):
        if len(rows):
            notes.append(f"Left out {rows['events'].sum():,.0f} events of {who}: {_some(rows['name'].unique())}.")
    return notes + [f"Left out {count:,} events: {why}." for why, count in log.ignored.items()]


def _matched(table: pd.DataFrame, known: list[Ways], settings: Settings, source: str, notes: list[str]) -> Array:
    ways = ways_of_naming(table, settings)
    students = match(known, ways, source)
    strangers = next(iter(ways.values()))[students < 0].dropna().unique()
    if (students < 0).all():
        raise UserError(
            f"Nobody in {source}, such as '{_some(strangers[:1])}', is in the class. "
            "Name students as the roster or the log does."
        )
    if len(strangers):
        notes.append(f"In {source} but not in the class ({len(strangers):,}): {_some(strangers)}.")
    return students


def _outcomes(outcomes: pd.DataFrame, rows: Array, students: pd.DataFrame, settings: Settings) -> pd.Series:
    cells = as_text(outcomes[settings.needed("outcome", outcomes.columns, settings.files("outcomes")[0])])
    by_student = pd.Series(cells.array, rows)[rows >= 0].dropna().groupby(level=0)
    if (differ := by_student.nunique() > 1).any():
        raise UserError(f"The student '{students['student'][differ.idxmax()]}' has two different outcomes.")
    return by_student.first().reindex(students.index)
