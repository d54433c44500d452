"""A table of marks, long or wide, as one row for each student's piece of work."""

import re

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.course import WORK
from fewlabel.courses.dates import days_of_column
from fewlabel.courses.people import ways_of_naming
from fewlabel.courses.settings import Settings
from fewlabel.errors import UserError, reworded, unknown
from fewlabel.reading import lms
from fewlabel.reading.cells import as_text, key, place
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.headings import match_names

_LARGEST_MARK = 10**6
_MOST_REPEATS = 0.25  # the share of a gradebook's rows that may name a student again
_NO_PIECE_OF_WORK = r"\b(total|overall|gesamt|section|group|phone|department|institution|age|year)\b"


def is_long(grades: pd.DataFrame, settings: Settings) -> bool:
    """Has it a row for each piece of a student's work? Its headings may be ones that the user has yet to name."""
    if settings.heading("assessment", grades.columns) is not None:
        return True
    ways = ways_of_naming(grades.drop_duplicates(), settings).values()
    named = max(ways, key=pd.Series.nunique).dropna()
    return bool(named.duplicated().sum() > _MOST_REPEATS * len(named))


def read_work(grades: pd.DataFrame, students: Array, settings: Settings) -> pd.DataFrame:
    """`students` has each row's position in the class."""
    by_piece = is_long(grades, settings)
    with reworded(_about_the_grades):
        work = (_long if by_piece else _wide)(grades, students, settings)
    names = match_names(settings.due, work["assessment"].unique())
    if by_piece:  # a wide gradebook's column may still be empty
        for name in settings.due.keys() - names.keys():
            raise unknown("assessment under `due` in course.yaml", name, work["assessment"].unique())
    due = {heading: (settings.due[name] - settings.start).days for name, heading in names.items()}
    work["due"] = work["assessment"].map(due).astype(float).fillna(work["due"])
    work = work[work["student"] >= 0]
    # Without a day of submission, only the mark shows that work came in. So until then it is neither in nor missed.
    is_undated = work["submitted"].isna().groupby(work["assessment"]).transform("all").fillna(True).astype(bool)
    marked = work["graded"].fillna(work["submitted"].fillna(work["due"]) + settings.marking_days)
    return work.assign(
        submitted=work["submitted"].fillna(marked.where(is_undated, work[["due", "graded"]].min(axis=1))),
        due=(work["due"] + settings.marking_days * is_undated).mask(work["is_excused"].astype(bool), np.inf),
        marked=marked,
    )[WORK]


def _about_the_grades(message: str) -> str:
    """A table's messages name options that a course does not have."""
    message = re.sub(" If it means.*", " Give marks as numbers, and leave the cell blank where there is none.", message)
    return f"In the grades: {message.partition(' Say which')[0]}"


def _marks(grades: pd.DataFrame, name: str) -> tuple[Array, Array]:
    """The scores, and whether the work was not asked of the student."""
    words = as_text(grades[name]).str.lower()
    reader = CellReader(_ticks_as_numbers(grades[[name]]), Hints(), "point")
    scores = reader.read(reader.learn_number(name), training=True)
    return scores, words.isin(lms.EXCUSED_OR_UNASSIGNED).to_numpy()


def _ticks_as_numbers(grades: pd.DataFrame) -> pd.DataFrame:
    return grades.replace(lms.TICKS)


def _long(grades: pd.DataFrame, students: Array, settings: Settings) -> pd.DataFrame:
    file = settings.files("grades")[0]
    scores, is_excused = _marks(grades, settings.needed("score", grades.columns, file))
    is_in = ~np.isnan(scores)
    work = pd.DataFrame({"student": students, "score": scores, "is_excused": is_excused}, grades.index)
    names = as_text(grades[settings.needed("assessment", grades.columns, file)]).astype(object)
    if len(unnamed := names.index[names.isna() & is_in]):
        raise UserError(f"{place(names, unnamed[0])} has a score, but no assessment.")
    # Names that differ only in case or spacing are one assessment.
    work["assessment"] = names.groupby(names.map({name: key(name) for name in names.dropna().unique()})).transform(
        "first"
    )
    for name in ("submitted", "due", "graded"):
        heading = settings.heading(name, grades.columns)
        work[name] = days_of_column(grades[heading], settings, file.name) if heading else np.nan
    if work["submitted"].notna().any():  # a zero with no submission beside it is the mark for missing work
        is_in &= work["submitted"].notna().to_numpy() | (scores != 0)
    return work.assign(is_in=is_in | work["submitted"].notna())


def _wide(grades: pd.DataFrame, students: Array, settings: Settings) -> pd.DataFrame:
    headings = match_names(settings.due, grades.columns)
    for name in settings.due.keys() - headings.keys():
        raise unknown("column under `due` in course.yaml", name, grades.columns)
    dated, naming = set(headings.values()), ways_of_naming(grades, settings)
    reader = CellReader(_ticks_as_numbers(grades), Hints())
    parts = [pd.DataFrame({"student": students, "assessment": "", "score": np.nan, "is_excused": False})]  # no marks
    for name in grades.columns:
        is_other = name in naming or key(name) == lms.DOWNLOAD_TIME or re.search(_NO_PIECE_OF_WORK, key(name))
        if lms.is_total(name) or (name not in dated and (is_other or reader.parsed(name).share_of_numbers() < 1)):
            continue
        scores, is_excused = _marks(grades, name)
        if (scores > _LARGEST_MARK).any():  # the time of the download, under a heading in any language
            continue
        parts.append(pd.DataFrame({"student": students, "assessment": name, "score": scores, "is_excused": is_excused}))
    work = pd.concat(parts, ignore_index=True)
    return work.assign(is_in=work["score"].notna(), submitted=np.nan, due=np.nan, graded=np.nan)
