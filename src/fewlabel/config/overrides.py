"""KEY=VALUE arguments, in Hydra's grammar, except that names of files and columns need no quotes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from fewlabel.config.composer import Composer
from fewlabel.data.spec import LIST_KEYS, TEXT_KEYS
from fewlabel.errors import UserError

_TEXTS = {
    "tracking.experiment",
    "tracking.uri",
    "predictions",
    "labels.missing_by",
    "labels.favour",
    *(f"dataset.{key}" for key in TEXT_KEYS),
}
_LISTS = {f"dataset.{key}" for key in LIST_KEYS}
_ITEM = re.compile(r"""(?:^|,)\s*('[^']*'|"[^"]*"|(?:\[(?:\[[^\]]*\]|[^\]])*\]|\([^)]*\)|\$\{[^}]*\}|[^,])*)""")


@dataclass(frozen=True)
class Setting:
    """One override with one value, as Hydra reads it."""

    key: str
    value: str | None  # in Hydra's grammar
    prefix: str = ""  # + or ++ adds the key, and ~ deletes it
    is_group: bool = False

    def __str__(self) -> str:
        return f"{self.prefix}{self.key}" if self.value is None else f"{self.prefix}{self.key}={self.value}"


type Grid = dict[str, list[Setting]]  # by key, the values to try


def key_of(argument: str) -> str:
    return argument.partition("=")[0].lstrip("+~")


def parse(argument: str, composer: Composer) -> Override:
    try:
        return OverridesParser.create(composer.loader).parse_overrides([argument])[0]
    except HydraException as error:
        raise UserError(
            f"Cannot read '{argument}'. Write KEY=VALUE, such as labeled_ratio=0.2, with quotes round a value "
            "that has symbols."
        ) from error


def grid_of(arguments: Iterable[str], composer: Composer, *, sweep: bool) -> Grid:
    """With `sweep`, commas separate the values to try. Of two arguments with one key, the later holds."""
    grid: Grid = {}
    for argument in arguments:
        key = key_of(argument)
        grid.pop(key, None)
        grid[key] = _settings(argument, composer, sweep)
    return grid


def _settings(argument: str, composer: Composer, sweep: bool) -> list[Setting]:
    key, (name, equals, text) = key_of(argument), argument.partition("=")
    prefix = name.removesuffix(key)
    if equals and prefix != "~" and key in _TEXTS | _LISTS:
        texts = _alternatives(text) if sweep and key != "tracking.uri" else [text]
        quote = _quoted_list if key in _LISTS else _quoted
        return [Setting(key, quote(one), "++" if prefix else "") for one in texts]

    override = parse(argument, composer)
    is_group = bool(composer.options(key.partition("@")[0])) and not isinstance(override.value(), dict)
    if prefix == "+" and not is_group:
        prefix = "++"  # one option of a sweep may have the key already
    if not override.is_sweep_override():
        return [Setting(key, text if equals else None, prefix, is_group)]
    if not sweep:
        raise UserError(f"'{argument}' is a sweep. Add -m to run every value.")
    if override.is_interval_sweep():
        raise UserError(f"'{argument}' is a range to search. Add experiment=tune.")
    values = [value for value in override.sweep_string_iterator() if not (is_group and value.startswith("_"))]
    if not values:
        raise UserError(f"'{argument}' matches no value.")
    return [Setting(key, value, prefix, is_group) for value in values]


def _alternatives(text: str) -> list[str]:
    choice = re.fullmatch(r"choice\((.*)\)", text)
    return _split(choice[1] if choice else text)


def _split(text: str) -> list[str]:
    """At commas outside quotes and brackets."""
    return [part.strip() for part in _ITEM.findall(text)]


def _quoted(text: str) -> str:
    """Text stays as typed, so 007 is not 7. Only `null` means no value."""
    if text in ("null", ""):
        return "null"
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    return QuotedString(text, Quote.single).with_quotes()


def _quoted_list(text: str) -> str:
    if re.fullmatch(r"\$\{[^}]*\}", text):  # it may stand for a list
        return _quoted(text)
    inside = text[1:-1] if re.fullmatch(r"\[(\[[^\]]*\]|[^\[\]])*\]", text) else text  # but not in [Q1],[Q2]
    return f"[{','.join(_quoted(name) for name in _split(inside) if name not in ('', 'null'))}]"
