"""The built-in options, and which groups a method has a use for."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml

from fewlabel.errors import UserError, unknown
from fewlabel.experiment.run_config import Option, Settings

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"  # a wheel, or a checkout


def built_in_names(group: str) -> list[str]:
    files = sorted((CONF / group).rglob("[!_]*.yaml"))
    return [file.relative_to(CONF / group).with_suffix("").as_posix() for file in files]


def built_in(group: str, name: str) -> Option:
    """A built-in option, for callers that have no Hydra."""
    if name not in built_in_names(group):
        raise unknown(group, name, built_in_names(group))
    return Option(name, read_option(group, name))


def read_option(group: str, name: str) -> Settings:
    """The keys of one file of `conf`, over those of the shared file that it starts from."""
    own = yaml.safe_load((CONF / group / f"{name}.yaml").read_text(encoding="utf-8"))
    shared: Settings = {}
    for other in own.pop("defaults", []):
        if isinstance(other, str) and other != "_self_" and "@" not in other:
            shared = _merged(shared, read_option(group, other))
    return _merged(shared, own)


def _merged(under: Settings, over: Settings) -> Settings:
    both = [key for key in over if isinstance(over[key], dict) and isinstance(under.get(key), dict)]
    return under | over | {key: _merged(under[key], over[key]) for key in both}


def target_of(group: str, settings: Settings) -> Callable[..., Any]:
    """The class or function that an option's `_target_` names."""
    if "_target_" not in settings:
        raise UserError(f"The {group} has no _target_, which names its class.")
    try:
        return resolve_name(settings["_target_"])
    except (ImportError, ValueError, AttributeError, TypeError) as error:
        raise UserError(f"Cannot import '{settings['_target_']}', the _target_ of the {group}: {error}") from error


def unused_groups(method: Callable[..., Any], settings: Settings) -> dict[str, str]:
    """The groups that this method class, with these settings, makes no use of; and why."""
    unused = {}
    if "estimator" not in signature(method).parameters:
        unused["classifier"] = "takes no classifier"
    elif settings.get("estimator") or settings.get("estimators"):
        unused["classifier"] = "has an estimator of its own"
    if not getattr(method, "takes_synthetic_rows", True):
        unused["generator"] = "takes no synthetic rows"
    return unused


def own_classifier(method: Settings) -> Option:
    """A method's own `estimator` as the run's classifier, so that its control and its logs name that too."""
    own = method.get("estimator")
    if not isinstance(own, dict) or "_target_" not in own:
        return Option()
    return Option(own["_target_"].rpartition(".")[2], own)
