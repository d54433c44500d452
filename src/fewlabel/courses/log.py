"""An activity log of any size, reduced to each person's events a day and first use of each activity."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from fewlabel.courses.course import FIRST_DAY, is_hardly_anyone
from fewlabel.courses.dates import date_part, days_of
from fewlabel.courses.settings import Settings
from fewlabel.errors import UserError, one_line
from fewlabel.reading import lms
from fewlabel.reading.files import read_table
from fewlabel.reading.limits import within_limit

PERSON = ["name", "moodle_id"]
_BATCH_ROWS = 4_000_000
_LAST_DAY = 1000  # a later date is no part of this course
_LONGEST_SILENCE = 7  # days on which nobody at all came
_SMALLEST_CLASS = 10  # a smaller one may well be silent for longer


@dataclass
class Log:
    days: pl.DataFrame  # name, moodle_id, day, events, and whether any was something that only staff do
    visits: pl.DataFrame  # name, moodle_id, activity, and the first day
    ignored: dict[str, int]  # how many events were not, by the reason

    def last_day(self) -> int:
        """The day on which it ends. A stray event or two, after a long silence, do not show that it goes on."""
        days = self.days["day"].unique().sort().to_numpy()
        last_seen = self.days.group_by(PERSON).agg(pl.col("day").max())["day"].to_numpy()
        if len(last_seen) >= _SMALLEST_CLASS:
            for day in days[:-1][np.diff(days) - 1 > _LONGEST_SILENCE]:
                if is_hardly_anyone((last_seen > day).sum(), len(last_seen)):
                    return int(day)
        return int(days[-1])


def read_log(settings: Settings) -> Log:
    files = settings.files("log")
    if not files:
        raise UserError(f"{settings.folder} has no log. Save the activity log there as log.csv.")
    within_limit("megabytes of logs", sum(file.stat().st_size for file in files) // 10**6, settings.folder.name)
    try:
        parts = [_read_file(file, settings) for file in files]
    except pl.exceptions.PolarsError as error:
        raise UserError(f"Cannot read the log in {settings.folder}: {one_line(error)[:300]}") from error
    # Two exports may overlap. Where both have the same count for a person's day, it is one day seen twice.
    days = pl.concat(part.days for part in parts)
    days = days.unique([*PERSON, "day", "events"]) if _overlap(parts) else days
    ignored = pd.DataFrame([part.ignored for part in parts]).sum()
    return Log(days, pl.concat(part.visits for part in parts), {str(why): int(n) for why, n in ignored.items() if n})


def _overlap(parts: list[Log]) -> bool:
    """Do two files share whole days? A log that was merely cut in two shares at most one."""
    seen = pl.concat(part.days.select(*PERSON, "day", "events").unique() for part in parts)
    repeats = seen.with_columns(twice=seen.is_duplicated()).group_by("day").agg(pl.col("twice").mean(), pl.len())
    return bool(((repeats["twice"] > 0.9) & (repeats["len"] >= 6)).any())


def _read_file(file: Path, settings: Settings) -> Log:
    events = _events(_scan(file, settings), file, settings)
    sums = [pl.col("events").sum(), pl.col("by_staff").any(), pl.col("odd").max()]
    by_date_table = _grouped(events, [*PERSON, "date", "is_system"], sums)
    if odd := by_date_table["odd"].max():
        raise UserError(f"'{odd!s}' in the count column of {file.name} is not a number of events.")
    days = days_of(by_date_table["date"].unique().to_list(), settings, file.name)
    day = pl.col("date").replace_strict(days, default=None, return_dtype=pl.Int64).alias("day")
    reasons = {
        "the system's own, or without a name": pl.col("is_system"),
        "without a time": pl.col("day").is_null(),
        f"over {-FIRST_DAY} days before the start": pl.col("day") < FIRST_DAY,
        "years after the start": pl.col("day") > _LAST_DAY,
    }
    kept, ignored = by_date_table.with_columns(day), {}
    for why, rule in reasons.items():
        ignored[why], kept = int(kept.filter(rule)["events"].sum()), kept.filter(~rule)
    used = events.with_columns(day).filter(
        ~pl.any_horizontal(reasons.values()), pl.col("events") > 0, pl.col("activity").is_not_null()
    )
    visits = _grouped(used.with_columns(pl.col("activity").hash()), [*PERSON, "activity"], [pl.col("day").min()])
    per_day = kept.group_by(*PERSON, "day").agg(pl.col("events").sum(), pl.col("by_staff").any())
    return Log(per_day, visits, ignored)


def _grouped(rows: pl.LazyFrame, keys: list[str], totals: list[pl.Expr]) -> pl.DataFrame:
    """Batch by batch, since Polars' own grouping keeps most rows in memory when there are many groups."""
    rows = rows.select(*keys, *(total.meta.output_name() for total in totals))
    grouped = rows.clear().collect()
    for batch in rows.collect_batches(chunk_size=_BATCH_ROWS):
        grouped = pl.concat([grouped, batch]).group_by(keys).agg(totals)
    return grouped


def _scan(file: Path, settings: Settings) -> pl.LazyFrame:
    """Parquet and plain CSV stream through Polars. Any other file goes through the reader of tables."""
    if file.suffix.lower() == ".parquet":
        return pl.scan_parquet(file, glob=False)
    expected = [
        "student",
        "time",
        *lms.LOG_TIME,
        *lms.LOG_NAME,
        *(n for names in settings.columns.values() for n in names),
    ]
    with file.open("rb") as opened:
        head = opened.read(1_000_000)
    heading = head.partition(b"\n")[0].decode("utf-8-sig", "replace").strip()
    separator = max(",;\t", key=heading.count)
    names = [name.strip('" ') for name in heading.split(separator)]
    is_plain = len(head) == 1_000_000 and not re.search("[\r\0\ufffd]", heading) and not settings.encoding
    if is_plain and settings.heading("time", names, *lms.LOG_TIME):
        scan = pl.scan_csv(file, separator=separator, infer_schema=False, glob=False)
        if _is_utf8(scan):
            return scan
    rows = read_table(file, expected, encoding=settings.encoding, of_students=False).rows
    return pl.from_pandas(rows.convert_dtypes()).lazy()


def _is_utf8(scan: pl.LazyFrame) -> bool:
    try:
        scan.head(50_000).collect()
    except pl.exceptions.ComputeError:
        return False
    return True


def _events(log: pl.LazyFrame, file: Path, settings: Settings) -> pl.LazyFrame:
    headings = log.collect_schema().names()

    def text(heading: str | None) -> pl.Expr:
        return (
            pl.col(f"^{re.escape(heading)}$").cast(pl.String).str.strip_chars() if heading else pl.lit(None, pl.String)
        )

    name = text(settings.needed("student", headings, file, *lms.LOG_NAME))
    time = text(settings.needed("time", headings, file, *lms.LOG_TIME))
    activity = settings.heading("activity", headings, *lms.LOG_ACTIVITY) or settings.heading("type", headings)
    description = text(settings.heading("description", headings, *lms.LOG_DESCRIPTION))
    count = text(settings.heading("count", headings)).fill_null("1")
    number = count.cast(pl.Float64, strict=False)
    is_count = (number >= 0) & number.is_finite()
    from_system = text(settings.heading("origin", headings, *lms.LOG_ORIGIN)).is_in(lms.SYSTEM_ORIGINS).fill_null(False)
    grades_another = description.str.extract(lms.GRADING, 1) != description.str.extract(lms.GRADING, 2)
    return log.select(
        name=name,
        moodle_id=description.str.extract(lms.OWN_ACTION).fill_null(""),
        date=date_part(time),
        activity=text(activity),
        events=pl.when(is_count).then(number).otherwise(0),
        odd=pl.when(is_count | (count == "")).then(None).otherwise(count),
        by_staff=(description.str.contains(lms.STAFF_ACTION) | grades_another).fill_null(False),
        is_system=from_system | name.is_in(["", "-"]).fill_null(True),
    )
