"""Errors that the user can put right, shown as one line without a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message names the cause and, where there is one, the fix."""


def unknown(what: str, given: object, choices: Iterable[object]) -> UserError:
    """The error for a name that is not one of `choices`."""
    names = [str(choice) for choice in choices]
    close = get_close_matches(str(given), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    listed = ", ".join(names[:60]) + (f" and {len(names) - 60} more" if len(names) > 60 else "")
    return UserError(f"Unknown {what} '{given}'.{hint} Choose from: {listed or 'nothing yet'}.")


def one_line(error: BaseException) -> str:
    """A library's message, without its line breaks."""
    return " ".join(str(error).split())


def redact(text: str) -> str:
    """`text` without the credentials of any URI in it."""
    without_login = re.sub(r"://\S+@", "://", text)
    return re.sub(r"(?i)(password|token|secret)=[^&\s]+", r"\1=***", without_login)
