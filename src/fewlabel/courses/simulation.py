"""A made-up course, for trying things out. It says nothing about real students."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd

_WEEKS = 10
_DUE_DAYS = (11, 25, 39, 53)


def simulate_course(folder: str | Path, students: int = 200, seed: int = 0, start: str = "2026-09-21") -> None:
    """Write a course folder: a log, a roster, grades and outcomes.

    Students who are more diligent come more often, hand more in, get higher marks and drop out less.

    Parameters
    ----------
    folder : path
        It must not exist yet.
    students : int, default=200
    seed : int, default=0
    start : str, default="2026-09-21"
        The course's first day.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.courses.simulation import simulate_course
    >>> simulate_course("algebra", students=50)
    >>> list(api.predict("starter", "algebra", week=1))[:3]
    ['student', 'rank', 'score']
    """
    random, first_day = np.random.default_rng(seed), pd.Timestamp(datetime.date.fromisoformat(start))
    ids = np.array([f"S{seed}{number:05}" for number in range(students)])
    diligence = random.normal(size=students)
    drops_out = diligence + random.normal(0, 0.8, students) < -0.6
    left = np.where(drops_out & (random.random(students) < 0.4), random.integers(10, 7 * _WEEKS, students), np.inf)

    def dates(days: np.ndarray) -> pd.DatetimeIndex:
        is_known = np.isfinite(days)
        return (first_day + pd.to_timedelta(np.where(is_known, days, 0), unit="D")).where(is_known)

    days = np.arange(7 * _WEEKS)
    keenness = 0.7 * diligence + random.normal(0, 0.5, students)
    rate = np.exp(keenness[:, None] - 0.015 * days * drops_out[:, None]) * (days < left[:, None])
    student, day = np.divmod(np.repeat(np.arange(rate.size), random.poisson(rate).ravel()), len(days))
    pages = [f"Week {week + 1} page {page}" for week, page in zip(day // 7, random.integers(1, 6, len(day)))]
    log = pd.DataFrame(
        {"student": ids[student], "time": dates(day + random.random(len(day))).floor("min"), "activity": pages}
    )

    pieces = []
    for number, due in enumerate(_DUE_DAYS, start=1):
        submitted = due + np.rint(random.normal(-1 - diligence, 1.5))
        score = np.clip(62 + 12 * diligence + random.normal(0, 12, students), 0, 100).round()
        piece = pd.DataFrame({"student": ids, "assessment": f"Assignment {number}", "score": score})
        piece = piece.assign(submitted=dates(submitted), due=dates(np.full(students, due)))
        pieces.append(piece[(diligence + random.normal(size=students) > -1.6) & (submitted < left)])

    folder = Path(folder)
    folder.mkdir(parents=True)
    (folder / "course.yaml").write_text(f"# SIMULATED\nstart: {start}\n", encoding="utf-8")
    log.sort_values("time").to_csv(folder / "log.csv", index=False)
    roster = pd.DataFrame({"student": ids, "gender": random.choice(["female", "male"], students), "left": dates(left)})
    roster.to_csv(folder / "roster.csv", index=False)
    pd.concat(pieces).to_csv(folder / "grades.csv", index=False)
    outcomes = pd.DataFrame({"student": ids, "outcome": np.where(drops_out, "dropout", "completed")})
    outcomes.to_csv(folder / "outcomes.csv", index=False)
