"""KEY=VALUE arguments, in Hydra's grammar, except that names of files and columns need no quotes."""

import re
from collections.abc import Iterable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from fewlabel.errors import UserError

Grid = dict[str, list[Any]]  # each key's values; a key that starts with + is new to the config

_TEXT = re.compile(r"dataset\.(path|name|target|positive|protected|id|cohort|blank_outcome)|tracking\.(experiment|uri)")
_TEXT_LIST = re.compile(r"dataset\.(sensitive|drop|late|categorical|missing)")


def parse(argument: str) -> Override:
    try:
        return OverridesParser.create().parse_override(argument)
    except HydraException as error:
        raise UserError(
            f"Cannot read '{argument}'. Write KEY=VALUE, with quotes round a value that has symbols."
        ) from error


def grid_of(arguments: Iterable[str], *, sweep: bool) -> Grid:
    """With `sweep`, commas separate the values to try."""
    grid: Grid = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if not equals or key.startswith("~"):
            raise UserError(f"Cannot read '{argument}'. Write KEY=VALUE, such as dataset=cert or labeled_ratio=0.2.")
        bare = key.lstrip("+")
        if _TEXT.fullmatch(bare) or _TEXT_LIST.fullmatch(bare):
            grid[bare] = _texts(text, sweep and bare != "tracking.uri", listed=bool(_TEXT_LIST.fullmatch(bare)))
            continue
        override = parse(argument)
        if override.is_sweep_override() and not sweep:
            raise UserError(f"'{argument}' is a sweep. Add -m to run every value.")
        if override.is_interval_sweep():
            raise UserError(f"'{argument}' is a range to search. Add experiment=tune.")
        if override.is_sweep_override() and "glob(" in text:
            raise UserError(f"'{argument}': list the values, separated by commas.")
        values = (
            [parse(f"k={v}").value() for v in override.sweep_string_iterator()]
            if override.is_sweep_override()
            else [override.value()]
        )
        grid[f"+{bare}" if key != bare else bare] = values
    return grid


def _texts(text: str, sweep: bool, *, listed: bool) -> list[Any]:
    """Text stays as typed: 007 is not 7, and ${x} is not looked up. Only `null` means no value."""
    values = _split(text) if sweep else [text]
    if listed:
        return list(map(_names, values))
    return [None if value in ("null", "") else _plain(value) for value in values]


def _names(text: str) -> list[str]:
    inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    return [_plain(name) for name in _split(inside) if name not in ("", "null")]


def _split(text: str) -> list[str]:
    """At commas outside quotes and brackets."""
    return [
        part.strip() for part in re.findall(r"""(?:^|,)\s*('[^']*'|"[^"]*"|(?:\[[^\]]*\]|\([^)]*\)|[^,])*)""", text)
    ]


def _plain(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    return text.replace("${", "\\${")
