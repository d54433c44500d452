"""The largest input that is accepted."""

from pathlib import Path

from fewlabel.errors import UserError

LIMITS = {
    "megabytes": 1_000,
    "megabytes once unpacked": 4_000,
    "rows": 2_000_000,
    "columns": 2_000,
    "cells": 100_000_000,
    "megabytes of logs": 50_000,
    "students in a course": 200_000,
    "categories": 1_000,
    "classes": 20,
    "cells once encoded": 200_000_000,
}
# Any file may unpack to this many bytes, and a larger one to this many times its size. Ordinary sheets reach 10 times.
_ALWAYS_UNPACKED, _MOST_COMPRESSION = 200_000_000, 100


def within_limit(what: str, count: int, where: str, advice: str = "") -> None:
    if count > LIMITS[what]:
        raise UserError(f"{where} has {count:,} {what}; the limit is {LIMITS[what]:,}. {advice}".strip())


def within_shape(n_rows: int, n_columns: int, where: str) -> None:
    for what, count in (("rows", n_rows), ("columns", n_columns), ("cells", n_rows * n_columns)):
        within_limit(what, count, where)


def within_memory(n_bytes: int, path: Path, advice: str) -> None:
    """Refuse a file that is small only by compression."""
    within_limit("megabytes once unpacked", n_bytes // 10**6, path.name, advice)
    if n_bytes > _ALWAYS_UNPACKED + _MOST_COMPRESSION * path.stat().st_size:
        raise UserError(f"{path.name} would unpack to {n_bytes // 10**6:,} MB, far beyond its own size. {advice}")
