"""The largest input that is accepted."""

from fewlabel.errors import UserError

LIMITS = {
    "megabytes": 1_000,
    "rows": 2_000_000,
    "columns": 2_000,
    "categories": 1_000,
    "classes": 20,
    "cells once encoded": 200_000_000,
}


def within_limit(what: str, count: int, where: str, advice: str = "") -> None:
    if count > LIMITS[what]:
        raise UserError(f"{where} has {count:,} {what}; the limit is {LIMITS[what]:,}. {advice}".strip())
