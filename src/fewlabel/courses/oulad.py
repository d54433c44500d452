"""OULAD's courses, with their clicks."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import polars as pl

from fewlabel.courses.course import ACTIVITY, FIRST_DAY, VISITS, WORK, Course
from fewlabel.errors import UserError, unknown

_COURSE = ["code_module", "code_presentation"]
FAILED, PASSED = "Fail or Withdrawn", "Pass or Distinction"


def oulad_courses(
    folder: Path, module: str = "all", presentation: str = "all", last_week: int = 12
) -> Iterator[Course]:
    """Oldest first. `presentation` may be a year. Marks are known on submission, as in the published studies."""

    def read(name: str) -> pd.DataFrame:
        if not (file := folder / f"{name}.csv").is_file():
            raise UserError(f"This dataset reads a folder of OULAD's files, and there is no {file}.")
        return pd.read_csv(file, na_values=["?"])

    people = read("studentInfo").merge(read("studentRegistration"))
    for column, what, value in (("code_module", "module", module), ("code_presentation", "presentation", presentation)):
        chosen = people[column].str.startswith("" if value == "all" else str(value).upper())
        if not chosen.any():
            raise unknown(f"dataset.{what}", value, ["all", *sorted(set(people[column]))])
        people = people[chosen]
    work = read("studentAssessment").merge(read("assessments").query("assessment_type != 'Exam'"))
    clicks = _clicks(folder, people, 7 * last_week)
    for (presentation, module), own in people.groupby(_COURSE[::-1]):
        own_work = work[(work["code_module"] == module) & (work["code_presentation"] == presentation)]
        own_clicks = clicks.filter(code_module=module, code_presentation=presentation)
        yield _course(f"{module} {presentation}", own.reset_index(drop=True), own_clicks, own_work, 7 * last_week - 1)


def _clicks(folder: Path, people: pd.DataFrame, end: int) -> pl.DataFrame:
    parquet, text = folder / "studentVle.parquet", folder / "studentVle.csv"
    if not parquet.is_file() and not text.is_file():
        raise UserError(f"This dataset needs OULAD's clicks, and there is no {text}.")
    clicks = pl.scan_parquet(parquet) if parquet.is_file() else pl.scan_csv(text)
    clicks = clicks.with_columns(pl.col(_COURSE).cast(pl.Categorical))
    wanted = [pl.col(column).is_in(people[column].unique().tolist()) for column in _COURSE]
    return clicks.filter(pl.col("date").is_between(FIRST_DAY, end - 1), *wanted).collect(engine="streaming")


def _course(name: str, people: pd.DataFrame, clicks: pl.DataFrame, work: pd.DataFrame, last_day: int) -> Course:
    ids = pd.Index(people["id_student"])
    events = clicks.select(
        student=ids.get_indexer(clicks["id_student"].to_numpy()),
        day=pl.col("date").cast(pl.Int64),
        activity=pl.col("id_site").rank("dense"),
        events=pl.col("sum_click").cast(pl.Int64),
    ).filter(pl.col("student") >= 0)
    activity = events.group_by("student", "day").agg(pl.col("events").sum()).to_pandas()
    visits = events.group_by("student", "activity").agg(pl.col("day").min()).to_pandas()
    renamed = {"id_assessment": "assessment", "date_submitted": "submitted", "date": "due"}
    work = work.rename(columns=renamed).assign(
        student=ids.get_indexer(work["id_student"]), marked=work["date_submitted"], is_in=True
    )
    students = people.assign(
        student=people["id_student"],
        joined=people["date_registration"].fillna(FIRST_DAY),
        left=people["date_unregistration"],
        outcome=people["final_result"].isin(["Fail", "Withdrawn"]).map({True: FAILED, False: PASSED}),
    ).drop(columns=["id_student", "date_registration", "date_unregistration", "final_result"])
    return Course(name, students, activity[ACTIVITY], visits[VISITS], work.query("student >= 0")[WORK], last_day)
