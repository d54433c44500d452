"""Errors that the user can put right, shown as one line without a traceback."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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


def python_terms(text: str) -> str:
    """Messages name the command line's keys, such as `dataset.drop`. In Python those are arguments."""

    def argument(found: re.Match[str]) -> str:
        name, equals, value = found[2].rpartition("=")
        if equals:
            return f"{found[1]}={ {name: value or None} }"
        return f"{found[1]}={found[2].split(',') if found[1] == 'cohort_order' else [found[2]]}"

    text = re.sub(r"\bdataset\.(\w+)=\[(.*?)\](?=[.;]|$)", argument, text)
    text = text.replace("dataset.decimal=comma or point", "decimal='comma' or 'point'")
    text = re.sub(r"(?<= )--([a-z][a-z-]+)", lambda found: f"`{found[1].replace('-', '_')}`", text)
    text = re.sub(r"(?<=\w)=(true|false)\b", lambda found: found[0].title(), text)
    return re.sub(r"(?<![\w/'])(?:dataset|tracking|cv)\.(?=[a-z])", "", text)


@contextmanager
def reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Put the errors of a block in the terms of the door that the user came through."""
    try:
        yield
    except UserError as error:
        error.args = (reword(str(error)),)
        raise


def one_line(error: BaseException) -> str:
    """A library's message, without its line breaks."""
    return " ".join(str(error).split())


def redact(text: str) -> str:
    """`text` without the credentials of any URI in it."""
    without_login = re.sub(r"://\S+@", "://", text)
    return re.sub(r"(?i)(password|token|secret)=[^&\s]+", r"\1=***", without_login)
