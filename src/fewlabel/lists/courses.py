"""The list for a course folder, as of a week."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.courses import starter
from fewlabel.courses.features import percentiles, snapshot
from fewlabel.courses.folder import read_course
from fewlabel.courses.settings import read_settings
from fewlabel.errors import UserError
from fewlabel.lists.course_reasons import course_reasons
from fewlabel.lists.risk_list import REASONS, RiskList, ranked_rows
from fewlabel.reading.columns import Hints
from fewlabel.reading.headings import match_names

if TYPE_CHECKING:
    from fewlabel.model import Model

_STARTER_NOTE = (
    "The score is the share of classmates who are less at risk, by the starter. That was fitted on other courses "
    "(OULAD: Kuzilek, Hlosta and Zdrahal, 2017, CC BY 4.0), so it gives no probability and no yes or no."
)


def course_list(model: Model | None, folder: Path, week: int | None) -> RiskList:
    """Without a model, the starter ranks."""
    params.whole("The week", week, 1, optional=True)
    if model is not None and model.facts.starter is None:
        raise UserError(
            "This model was trained on a table, so it needs one. For a course folder, use the model `starter`."
        )
    course = read_course(folder)
    is_today = week is None
    week = course.last_active_week if week is None else week
    course.check_week(week)
    seen = snapshot(course, week, undated_work=is_today)
    students = course.students.iloc[seen.students].reset_index(drop=True)
    if not seen.facts["events"].any():
        raise UserError(f"No student of {course.name} has an event by week {week}. Check `start` in course.yaml.")
    roster = students.drop(columns=seen.features.columns, errors="ignore")
    extra = roster[list(match_names(model.schema.names if model else [], roster.columns).values())]

    def outputs_of(rows: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
        if model is None:
            risk = starter.log_odds(rows, starter.shipped())
            return pd.DataFrame({"score": percentiles(risk), "prediction": None}), risk
        rows = roster.drop(columns=extra.columns).join(rows)
        if model.facts.starter:
            rows[starter.COLUMN] = starter.log_odds(rows, model.facts.starter)
        scored = model.score(model.reader(rows, Hints()))
        return scored.outputs, scored.priority

    outputs, risk = outputs_of(seen.features.join(extra))
    order = np.argsort(-risk.round(8), kind="stable")
    rows = ranked_rows(students["student"], outputs, order)
    rows[REASONS] = course_reasons(seen, extra, lambda mixed: outputs_of(mixed)[1])[order]

    day = read_settings(folder).start + datetime.timedelta(days=7 * week - 1)
    # Those who are enrolled come first, so that a row's index is its position here too.
    people = pd.concat([students, course.students.drop(index=seen.students)], ignore_index=True)
    return RiskList(
        rows,
        people.drop(columns=["joined", "left", "outcome"]),
        origin={"data": course.name, "week": week, "day": str(day), "is_today": is_today},
        notes=[_STARTER_NOTE] if model is None else model.notes(),
        remarks=course.notes,
        weekly_events=seen.weekly_events,
        class_events=np.median(seen.weekly_events, axis=0),
    )
