"""Courses as a table to train on: a row for each student and week."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fewlabel.courses import starter
from fewlabel.courses.course import Course
from fewlabel.courses.features import LAST_WEEK, snapshot
from fewlabel.courses.folder import read_course
from fewlabel.courses.oulad import oulad_courses
from fewlabel.courses.settings import read_settings
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError, unknown
from fewlabel.reading.files import RawTable
from fewlabel.reading.headings import match_names

OULAD_BACKGROUND = ["gender", "region", "highest_education", "imd_band", "age_band", "disability"]
OULAD_BACKGROUND += ["num_of_prev_attempts", "studied_credits", "code_module", "joined"]
RUN = "course run"  # the column that numbers the runs of a course, from the earliest


def weekly_rows(courses: Iterable[Course], weeks: Iterable[int], extra: Iterable[str] = ()) -> pd.DataFrame:
    """The enrolled students of each week, with `extra` roster columns. No `weeks` means all that the log covers."""
    parts, weeks, extra = [], list(weeks), list(extra)
    for course in courses:
        found = match_names(extra, course.students.columns)
        for name in set(extra) - found.keys():
            raise unknown(f"column of the roster of {course.name}", name, course.students.columns)
        for week in weeks or range(1, min(course.last_active_week, LAST_WEEK) + 1):
            course.check_week(week)
            seen = snapshot(course, week)
            students = course.students.iloc[seen.students].reset_index(drop=True)
            own = {name: students[heading] for name, heading in found.items()}
            parts.append(
                seen.features.assign(
                    **own, student=students["student"], outcome=students["outcome"], **{RUN: course.name}
                )
            )
    return pd.concat(parts, ignore_index=True).rename_axis("row")


def course_rows(spec: DatasetSpec) -> RawTable:
    """The user's own folders. The starter's score is the first column."""
    if not spec.folders:
        raise UserError("Name your course folder with dataset.path=FOLDER, or several with dataset.path=[A,B].")
    paths = [Path(folder).expanduser() for folder in spec.folders]
    start_of = {folder: read_settings(folder).start for folder in paths}
    folders = sorted(paths, key=lambda folder: start_of[folder])
    courses = [read_course(folder) for folder in folders]
    notes = [f"{course.name}: {note}" for course in courses for note in course.notes]
    # Folders that began on one day are one cohort, so none is tested on its own neighbour's students.
    starts = {course.name: str(start_of[folder]) for course, folder in zip(courses, folders)}
    if len(starts) < len(courses):
        raise UserError("A course folder is given twice, or two have the same name.")
    rows = weekly_rows(courses, spec.weeks, dict.fromkeys([*spec.sensitive, *spec.keep]))
    if rows["outcome"].isna().all():
        raise UserError(
            "No student who was still enrolled in these weeks has a known outcome, so there is nothing to train on. "
            "Use `fewlabel predict starter FOLDER`."
        )
    rows[RUN] = rows[RUN].map(starts)
    rows.insert(0, starter.COLUMN, starter.log_odds(rows, starter.shipped()))
    return RawTable(rows, remarks=notes)


def oulad_rows(folder: Path, spec: DatasetSpec) -> RawTable:
    """Without the starter, which has seen these students. Its years are the cohorts."""
    courses = oulad_courses(folder, str(spec.module), str(spec.presentation), max(spec.weeks, default=LAST_WEEK))
    rows = weekly_rows(courses, spec.weeks, OULAD_BACKGROUND)
    return RawTable(rows.assign(**{RUN: rows[RUN].str.extract(r"(\d{4})")[0]}))
