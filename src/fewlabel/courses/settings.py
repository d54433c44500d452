"""`course.yaml`, and the tables beside it."""

import datetime
from dataclasses import dataclass, field, fields
from pathlib import Path

import pandas as pd
import yaml

from fewlabel import params
from fewlabel.errors import UserError, one_line, unknown
from fewlabel.reading.headings import match_names

_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet")
COLUMNS = ["student", "time", "activity", "type", "count", "left", "outcome"]
COLUMNS += ["assessment", "score", "submitted", "due", "graded"]


@dataclass
class Settings:
    folder: Path
    start: datetime.date
    marking_days: int = 7
    dates: str | None = None  # day-first or month-first, where the files leave doubt
    encoding: str | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)  # the other headings that each plain name goes by
    due: dict[str, datetime.date] = field(default_factory=dict)  # by assessment
    staff: list[str] = field(default_factory=list)

    def files(self, table: str) -> list[Path]:
        """`log.csv`, or `log-1.csv` and `log-2.csv`."""
        named = [file for file in sorted(self.folder.iterdir()) if file.name.lower().startswith(table)]
        return [file for file in named if file.suffix.lower() in _ENDINGS]

    def heading(self, plain: str, headings: pd.Index | list[str], *usual: str) -> str | None:
        """The heading that stands for a plain name: the user's, the name itself, or one that exports have."""
        for name in (*self.columns.get(plain, ()), plain, *usual):
            if found := match_names([name], headings):
                return str(found[name])
        return None

    def needed(self, plain: str, headings: pd.Index | list[str], file: Path, *usual: str) -> str:
        if found := self.heading(plain, headings, *usual):
            return found
        raise UserError(
            f"{file.name} has no column '{plain}'. Its columns are: {', '.join(list(headings)[:40])}. "
            f"Name the right one in course.yaml, as in `columns: {{{plain}: HEADING}}`."
        )


def read_settings(folder: Path) -> Settings:
    file = folder / "course.yaml"
    if not file.is_file():
        problem = f"{folder} has no course.yaml" if folder.is_dir() else f"There is no course folder '{folder}'"
        raise UserError(
            f"{problem}. A course folder holds a log, and a course.yaml with a line like `start: 2026-09-21`."
        )
    try:
        given = yaml.safe_load(file.read_bytes())
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"Cannot read {file}: {one_line(error)}") from error
    if not isinstance(given, dict) or "start" not in given:
        raise UserError(f"{file} must give the course's first day, in a line like `start: 2026-09-21`.")
    keys = [one.name for one in fields(Settings)][1:]
    for name in given.keys() - keys:
        raise unknown("key in course.yaml", name, keys)
    settings = Settings(
        folder, **{name: value for name, value in given.items() if value is not None or name == "start"}
    )
    if not isinstance(settings.columns, dict) or not isinstance(settings.due, dict):
        raise UserError("In course.yaml, `columns` and `due` take pairs, as in `due: {Quiz 1: 2026-10-05}`.")
    for name in settings.columns.keys() - set(COLUMNS):
        raise unknown("name under `columns` in course.yaml", name, COLUMNS)
    params.whole("marking_days", settings.marking_days, 0)
    params.one_of("dates", settings.dates, None, "day-first", "month-first")
    settings.start = _date("start", settings.start)
    settings.due = {str(name): _date(f"The due date of {name}", date) for name, date in settings.due.items()}
    settings.columns = {name: _texts(others) for name, others in settings.columns.items()}
    settings.staff = _texts(settings.staff)
    return settings


def _texts(value: object) -> list[str]:
    return [str(one) for one in value] if isinstance(value, list) else [str(value)]


def _date(what: str, value: object) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(value)[:10])
    except ValueError:
        raise UserError(f"{what} in course.yaml must be written like 2026-09-21, got '{value}'.") from None
