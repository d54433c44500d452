"""Checks on estimators' parameters, with errors that state the rule and the value received."""

from numbers import Integral, Real
from typing import Any

from fewlabel.errors import UserError


def whole(name: str, value: Any, least: int, *, optional: bool = False) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UserError(f"{name} must be a whole number of at least {least}, got {value!r}.")


def between(name: str, value: Any, low: float, high: float, *, above: bool = False) -> None:
    """`value` lies in [low, high], or in (low, high] with `above`."""
    number = isinstance(value, Real) and not isinstance(value, bool)
    if not number or not low <= value <= high or (above and value == low):
        upper = f" and at most {high:g}" if high < float("inf") else ""
        raise UserError(f"{name} must be a number {'above' if above else 'of at least'} {low:g}{upper}, got {value!r}.")


def one_of(name: str, value: Any, *choices: object) -> None:
    if value not in choices:
        raise UserError(f"{name} must be one of {', '.join(map(str, choices))}, got {value!r}.")
