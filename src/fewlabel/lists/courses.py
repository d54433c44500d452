"""The list for a course folder, as of a week."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.courses import starter
from fewlabel.courses.features import TOPICS, TYPICAL, Snapshot, snapshot
from fewlabel.courses.folder import read_course
from fewlabel.errors import UserError
from fewlabel.reading.columns import Hints

if TYPE_CHECKING:
    from fewlabel.model import Model

_REASONS = 3
_LEAST_EFFECT = 0.05  # of the scores' deviation, for a topic to be given as a reason
_STARTER_NOTE = (
    "The score is the share of classmates who are less at risk, by the starter. That was fitted on other courses "
    "(OULAD: Kuzilek, Hlosta and Zdrahal, 2017, CC BY 4.0), so it gives no probability and no yes or no."
)


def course_list(model: "Model | None", folder: Path, week: int | None, top: int | None = None) -> pd.DataFrame:
    """Without a model, the starter ranks. The `attrs` are as in a table's list, with the `week`."""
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

    def outputs_of(features: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
        if model is None:
            risk = starter.log_odds(features, starter.shipped())
            share_below = (rankdata(risk.round(10)) - 0.5) / len(risk)
            return pd.DataFrame({"score": share_below, "prediction": None}), risk
        rows = students.drop(columns=features.columns, errors="ignore").join(features)
        if model.facts.starter:
            rows[starter.COLUMN] = starter.log_odds(features, model.facts.starter)
        scored = model.score(model.reader(rows, Hints()))
        return scored.outputs, scored.priority

    outputs, risk = outputs_of(seen.features)
    reasons = _reasons(seen, risk, lambda features: outputs_of(features)[1])
    ranked = pd.concat(
        [students["student"], outputs[["score", "prediction"]], reasons, outputs.filter(["margin"])], axis=1
    )
    ranked = ranked.iloc[np.argsort(-risk.round(10), kind="stable")[:top]].reset_index(drop=True)
    ranked.insert(1, "rank", np.arange(1, len(ranked) + 1))
    notes = [f"{course.name} as of the end of week {week}: {len(students):,} students.", *course.notes]
    notes += [_STARTER_NOTE] if model is None else model.notes()
    ranked.attrs = {"notes": notes, "rows": len(students), "skipped": {}, "week": week}
    return ranked


def _reasons(seen: Snapshot, risk: Array, risk_of: Callable[[pd.DataFrame], Array]) -> pd.DataFrame:
    """The topics in which being like the class would lower the risk most."""
    texts = _descriptions(seen)
    effects = np.zeros((len(risk), len(TOPICS)))
    for column, (topic, names) in enumerate(TOPICS.items()):
        typical = seen.features.assign(**{name: TYPICAL[name] for name in names})
        effects[:, column] = np.where(texts[topic].notna(), risk - risk_of(typical), 0)
    strongest = np.argsort(-effects, axis=1, kind="stable")[:, :_REASONS]
    reasons = np.take_along_axis(texts[list(TOPICS)].to_numpy(object), strongest, axis=1)
    reasons[np.take_along_axis(effects, strongest, axis=1) <= _LEAST_EFFECT * risk.std()] = None
    never_seen = seen.facts["events"] == 0
    missed = texts["missed"].to_numpy(object, na_value=None)
    reasons[never_seen] = ["Not seen yet", None, None]
    reasons[never_seen, 1] = missed[never_seen]
    return pd.DataFrame(reasons, columns=[f"reason_{number}" for number in range(1, _REASONS + 1)])


def _descriptions(seen: Snapshot) -> pd.DataFrame:
    """For each topic, what a student did; or nothing, where that is no worse than the class."""
    facts, features = pd.DataFrame(seen.facts), seen.features
    facts["pieces missed"] = seen.work.is_missed.sum(axis=1)

    def against_class(name: str, words: str, *, more_is_worse: bool = False) -> pd.Series:
        counts, median = facts[name], facts[name].median()
        text = counts.map(lambda count: f"{words}: {count:,.0f} (class median {median:,.0f})")
        return text.where(counts > median if more_is_worse else counts < median)

    recency = against_class("days since seen", "Days since last seen", more_is_worse=True)
    recency = recency.where(recency.notna(), against_class("events in 7 days", "Events in the last 7 days"))
    missed = facts["pieces missed"].map(lambda count: f"Work not handed in: {count:.0f} of {len(seen.work.names)} due")
    marks = features["mean mark"].map(lambda share: f"Marks below those of {min(1 - share, 0.99):.0%} of the class")
    texts = {
        "amount": against_class("events", "Events so far"),
        "recency": recency,
        "regularity": against_class("active days", "Active days so far"),
        "breadth": against_class("activities", "Different activities used"),
        "trend": pd.Series("Less active than before, beside the class", facts.index).where(features["trend"] < 0.5),
        "missed": missed.where(facts["pieces missed"] > 0),
        "late": pd.Series("Hands work in later than most", facts.index).where(features["lateness"] > 0.5),
        "marks": marks.where(features["mean mark"] < 0.5),
    }
    return pd.DataFrame(texts)
