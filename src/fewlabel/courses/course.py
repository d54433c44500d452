"""One run of one course, reduced to what its features need. Days are counted from its start, which is day 0."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError

FIRST_DAY = -28  # earlier events belong to an earlier class
ACTIVITY = ["student", "day", "events"]
VISITS = ["student", "activity", "day"]
WORK = ["student", "assessment", "score", "submitted", "marked", "due", "is_in"]


def is_hardly_anyone(n_present: int, n_people: int) -> bool:
    return n_present <= max(1, 0.02 * n_people)


@dataclass
class Course:
    """In the other tables, `student` is a position in `students`."""

    name: str
    students: pd.DataFrame  # `student`, the days `joined` and `left`, `outcome`, and the roster's other columns
    activity: pd.DataFrame  # a student's events on a day
    visits: pd.DataFrame  # the first day on which a student used an activity
    work: pd.DataFrame  # `marked` is the day from which the score is known; an unknown day is NaN
    last_day: int  # of the log
    notes: list[str] = field(default_factory=list)

    @property
    def last_week(self) -> int:
        """The last that the log covers whole."""
        return (self.last_day + 1) // 7

    @property
    def last_active_week(self) -> int:
        """The last whole week in which the class was there, and not just someone looking in after the end."""
        weeks = self.activity.assign(week=self.activity["day"] // 7 + 1)
        present = weeks[weeks["week"].between(1, self.last_week)].groupby("week")["student"].nunique()
        active = [week for week, n_present in present.items() if not is_hardly_anyone(n_present, present.max())]
        return int(max(active, default=max(self.last_week, 1)))

    def check_week(self, week: int) -> None:
        if week < 1 or week > self.last_week:
            covered = f"weeks 1 to {self.last_week}" if self.last_week > 0 else "no whole week"
            raise UserError(
                f"The log of {self.name} ends on day {self.last_day + 1} of the course, so it covers {covered}, "
                f"and not week {week}. Export it again, or check `start` in course.yaml."
            )

    def enrolled(self, day: int) -> Array:
        """The positions of those who were in the class just before that day."""
        return np.flatnonzero((self.students["joined"] < day) & ~(self.students["left"] < day))
