"""The simple rules that a course's lists are set beside."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.features import RULES, snapshot
from fewlabel.errors import UserError
from fewlabel.lists.ids import positions_in
from fewlabel.lists.saved import SavedList


class CourseRules:
    """A course as of each week that a list was made for. Its methods give a value for each of the `ids`."""

    def __init__(self, folder: Path, weeks: dict[int, bool]) -> None:
        """`weeks` says of each whether work without a date counted, as it does in today's list."""
        from fewlabel.courses.folder import read_course  # Polars takes a while to import

        self.folder, self.course = folder, read_course(folder)
        for week in weeks:
            self.course.check_week(week)
        self.seen = {week: snapshot(self.course, week, undated_work=is_today) for week, is_today in weeks.items()}
        self.notes = (
            [] if weeks else ["A CSV list does not say its week. Add --week to set the simple rules beside it."]
        )

    @classmethod
    def find(cls, folder: Path | None, outcomes: object, lists: list[SavedList], week: int | None) -> Self | None:
        """The course is the one that is named, or the one that the outcomes are in."""
        if folder is None and isinstance(outcomes, Path):
            if outcomes.is_dir():
                folder = outcomes
            elif (outcomes.parent / "course.yaml").is_file():
                folder = outcomes.parent
        if folder is None:
            if week is not None:
                raise UserError("A week is for the simple rules, which need the course folder. Name it with --course.")
            return None
        weeks = {saved.origin["week"]: saved.origin["is_today"] for saved in lists if "week" in saved.origin}
        return cls(folder, weeks if week is None else {week: False} | weeks)

    def has(self, outcomes: object) -> bool:
        """Are these the course's own outcomes, which may name its students in another way than its list?"""
        if not isinstance(outcomes, Path):
            return False
        if outcomes.is_dir() and not outcomes.samefile(self.folder):
            raise UserError(f"{outcomes} and {self.folder} are two courses. Name one.")
        is_inside = outcomes.parent.samefile(self.folder) and outcomes.name.lower().startswith("outcomes")
        return outcomes.is_dir() or is_inside

    def outcomes(self) -> pd.DataFrame:
        if self.course.students["outcome"].isna().all():
            raise UserError(f"{self.folder} has no outcomes yet. Save them there as outcomes.csv.")
        return self.course.students[["student", "outcome"]]

    def _places(self, ids: pd.Series) -> Array:
        return positions_in(self.course.students["student"], ids, "the outcomes")

    def roster(self, ids: pd.Series) -> pd.DataFrame:
        others = self.course.students.drop(columns=["student", "joined", "left", "outcome"])
        return others.reindex(self._places(ids)).reset_index(drop=True)

    def enrolled(self, ids: pd.Series) -> Array:
        places = self._places(ids)
        return np.all(
            [np.ones(len(ids), bool), *(np.isin(places, seen.students) for seen in self.seen.values())], axis=0
        )

    def risks(self, ids: pd.Series) -> dict[str, Array]:
        """A rule by which all students are alike, as before any work is due, is left out."""
        places, risks = self._places(ids), {}
        for week, seen in self.seen.items():
            features = seen.features.set_axis(seen.students).reindex(places)
            for rule, (name, sign) in RULES.items():
                if features[name].nunique() > 1:
                    risks[f"{rule}, week {week}" if len(self.seen) > 1 else rule] = sign * features[name].to_numpy()
        return risks
