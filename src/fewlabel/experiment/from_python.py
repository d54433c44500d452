"""A run's config and parts from Python arguments, each of which is an option's name or an estimator."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fewlabel.data.spec import LIST_KEYS, TEXT_KEYS
from fewlabel.errors import UserError
from fewlabel.experiment.options import built_in, built_in_names, own_classifier, read_option, target_of, unused_groups
from fewlabel.experiment.recipe import Recipe
from fewlabel.experiment.run_config import Option, RunConfig, Settings, flatten

type Choice = str | BaseEstimator | None
_DEFAULT_CLASSIFIER = "rf"


def file_option(given: Settings) -> Option:
    """`dataset=file` with these keys, each in the form that the command line gives it."""
    settings = read_option("dataset", "_roles") | read_option("dataset", "file")["dataset"]
    for key, value in given.items():
        if key == "outcomes" and isinstance(value, Mapping):
            value = [f"{name}={'' if meaning is None else meaning}" for name, meaning in value.items()]
        elif value is not None and key in LIST_KEYS:
            value = list(value) if pd.api.types.is_list_like(value) else [value]
        elif value is not None and key in TEXT_KEYS:
            value = str(value)
        settings[key] = plain(value)
    return Option("file", settings)


def course_option(folders: list[str], given: Settings) -> Option:
    """`dataset=course` on these folders."""
    own = read_option("dataset", "course")["dataset"] | {
        key: value for key, value in given.items() if value is not None
    }
    path = folders[0] if len(folders) == 1 else f"[{','.join(folders)}]"
    return Option("course", file_option(own | {"path": path}).settings)


def metric_settings(metric: Any) -> Settings:
    """From a function, or from its keys."""
    if isinstance(metric, Mapping):
        return plain(dict(metric))
    name = getattr(metric, "__qualname__", "<")
    if "<" in name:
        raise UserError("A metric must be a function with a name, defined at the top level of a module or a notebook.")
    return {"_target_": f"{metric.__module__}.{name}"}


def named_apart(configs: list[RunConfig]) -> list[RunConfig]:
    """Runs of one method get the settings that differ between them in their names."""
    named = []
    for config in configs:
        namesakes = [flatten(other.settings()) for other in configs if other.name() == config.name()]
        own = flatten(config.settings())
        differing = {key: value for key, value in own.items() if any(other.get(key) != value for other in namesakes)}
        named.append(replace(config, varied=differing))
    return named


def chosen_parts(
    method: Choice, classifier: Choice, generator: Choice, fairness: Choice
) -> tuple[dict[str, Option], Recipe]:
    """Each group's option as it is logged, and the unfitted parts."""
    option, estimator = _part("method", method)
    if estimator is None:
        raise UserError("A run needs a method.")
    unused = unused_groups(type(estimator), option.settings)
    if "classifier" in unused:
        classifier = None
    elif classifier is None and isinstance(method, str):
        classifier = _DEFAULT_CLASSIFIER
    elif classifier is None and hasattr(estimator, "_base"):
        classifier = estimator._base()  # what the method would use outside a run
    parts = {
        "method": (option, estimator),
        "classifier": _part("classifier", classifier),
        "generator": _part("generator", None if "generator" in unused else generator),
        "fairness": _part("fairness", fairness),
    }
    if own := own_classifier(option.settings):
        parts["classifier"] = own, estimator.estimator
    options = {group: option for group, (option, _) in parts.items()}
    return options, Recipe(**{group: part for group, (_, part) in parts.items()})


def _part(group: str, choice: Choice) -> tuple[Option, Any]:
    if choice is None:
        return Option(), None
    if isinstance(choice, str):
        option = built_in(group, choice)
        arguments = {key: value for key, value in option.settings.items() if key != "_target_"}
        return option, target_of(group, option.settings)(**arguments) if option else None
    if isinstance(choice, type) or not hasattr(choice, "get_params"):
        raise UserError(f"{group} must be an option's name or an estimator object, got {choice!r}.")
    return Option(_name_of(group, choice), _settings_of(choice)), choice


def _name_of(group: str, estimator: BaseEstimator) -> str:
    """The built-in option that has this class, or else the name of the class."""
    kind = type(estimator)
    for name in built_in_names(group):
        settings = built_in(group, name).settings
        target = settings.get("_target_", "").split(".")
        same_class = (target[0], target[-1]) == (kind.__module__.split(".")[0], kind.__name__)
        # Some options share a class, and one key tells them apart.
        if same_class and all(settings.get(key) == getattr(estimator, key, None) for key in ("constraint", "name")):
            return name
    return kind.__name__


def _settings_of(estimator: BaseEstimator) -> Settings:
    kind = type(estimator)
    given = {key: plain(value) for key, value in estimator.get_params(deep=False).items() if value is not None}
    return {"_target_": f"{kind.__module__}.{kind.__qualname__}", **given}


def plain(value: Any) -> Any:
    """`value` as YAML can hold it. Any other object, which might hold data, becomes its name."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if isinstance(value, dict):
        return {str(key): plain(inner) for key, inner in value.items()}
    if hasattr(value, "get_params") and not isinstance(value, type):
        return _settings_of(value)
    return getattr(value, "__name__", type(value).__name__)
