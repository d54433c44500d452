"""One run's settings, typed and checked. The command line and the Python API both end in this object."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import PureWindowsPath
from typing import Any

from fewlabel import params
from fewlabel.data.spec import DatasetSpec, Labels, Protocol
from fewlabel.errors import UserError, unknown

type Settings = dict[str, Any]  # nested, as in a YAML file

RECIPE_GROUPS = ("method", "classifier", "generator", "fairness")
GROUPS = ("dataset", *RECIPE_GROUPS)
_PLAIN_KEYS = ("labeled_ratio", "seed", "n_jobs", "force", "top_k", "importance", "predictions")
KEYS = (*GROUPS, *_PLAIN_KEYS, "labels", "cv", "metrics", "tracking")
_NO_EFFECT_ON_RESULTS = ("n_jobs", "force", "predictions", "tracking.experiment", "dataset.credit")
_KEPT_WHOLE = ("dataset.source", "dataset.views")  # dicts that are one value, not a section of keys


@dataclass(frozen=True)
class Option:
    """The option of a group, such as `method=rasco`, with its keys."""

    name: str = "none"
    settings: Settings = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.settings)


@dataclass(frozen=True)
class Tracking:
    """The `tracking` keys, less the store's address, which may hold a password and so is no part of a run."""

    experiment: str = "fewlabel"
    models: bool = True
    store_rows: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.experiment, str) or not self.experiment:
            raise UserError(f"tracking.experiment must be a name, got {self.experiment!r}.")
        params.one_of("tracking.models", self.models, True, False)
        params.one_of("tracking.store_rows", self.store_rows, True, False)


@dataclass(frozen=True)
class RunConfig:
    dataset: Option
    method: Option
    classifier: Option = Option()
    generator: Option = Option()
    fairness: Option = Option()
    labeled_ratio: float = 0.1
    seed: int = 0
    n_jobs: int = -1
    force: bool = False
    cv: Protocol = field(default_factory=Protocol)
    labels: Labels = field(default_factory=Labels)
    top_k: int = 50
    metrics: Settings = field(default_factory=dict)  # the user's own, by name
    importance: bool = False
    predictions: str | None = None  # a folder
    tracking: Tracking = Tracking()
    varied: Settings = field(default_factory=dict)  # other keys that tell it from the sweep's other runs
    tags: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        params.between("labeled_ratio", self.labeled_ratio, 0, 1, above=True)
        params.whole("seed", self.seed, 0)
        params.between("seed", self.seed, 0, 2**32 - 1)
        params.whole("top_k", self.top_k, 1)
        params.one_of("force", self.force, True, False)
        params.one_of("importance", self.importance, True, False)
        if self.predictions is not None and (
            not isinstance(self.predictions, str) or self.predictions.endswith(".csv")
        ):
            raise UserError("predictions names a folder, which gets a CSV file for each run.")
        if self.labels.count or self.labels.per_class:
            object.__setattr__(self, "labeled_ratio", 1.0)  # it has no say, so it must not tell runs apart
        if self.n_jobs != -1:
            params.whole("n_jobs, unless -1,", self.n_jobs, 1)
        for group in ("dataset", "method"):
            if not getattr(self, group):
                raise UserError(f"A run needs a {group}.")
        if self.fairness and not self.spec.sensitive:
            raise UserError("Fairness needs groups. Name their column with dataset.sensitive.")
        section(DatasetSpec, "dataset", self.dataset.settings)

    @classmethod
    def from_settings(cls, settings: Settings, options: Mapping[str, str]) -> RunConfig:
        """From a resolved config, and the name of each group's option. A key that means nothing is refused."""
        for key, value in settings.items():
            if key not in KEYS:
                raise unknown("key", next(iter(flatten({key: value})), key), KEYS)
            if key not in _PLAIN_KEYS and not isinstance(value, dict | None):
                raise UserError(f"{key} is a section. Set one of its keys, as in {key}.KEY=VALUE.")
        chosen = {group: Option(options[group], settings[group]) for group in GROUPS if settings.get(group)}
        return cls(
            dataset=chosen.get("dataset", Option()),
            method=chosen.get("method", Option()),
            classifier=chosen.get("classifier", Option()),
            generator=chosen.get("generator", Option()),
            fairness=chosen.get("fairness", Option()),
            cv=section(Protocol, "cv", settings.get("cv") or {}),
            labels=section(Labels, "labels", settings.get("labels") or {}),
            metrics=settings.get("metrics") or {},
            tracking=section(Tracking, "tracking", settings.get("tracking") or {}),
            **{key: settings[key] for key in _PLAIN_KEYS if key in settings},
        )

    @property
    def spec(self) -> DatasetSpec:
        return DatasetSpec(**self.dataset.settings)

    @property
    def options(self) -> dict[str, str]:
        return {group: getattr(self, group).name for group in GROUPS}

    def settings(self) -> Settings:
        """Every key, as it is logged."""
        plain = {key: getattr(self, key) for key in _PLAIN_KEYS} | {"labeled_ratio": float(self.labeled_ratio)}
        del plain["predictions"]  # where students' rows are is none of the store's business
        sections = {name: asdict(getattr(self, name)) for name in ("labels", "cv", "tracking")} | {
            "metrics": self.metrics
        }
        return plain | sections | {group: getattr(self, group).settings for group in GROUPS}

    def identity(self, *ignored: str) -> str:
        """Equal for runs that give the same results on the same data and code."""
        left_out = (*_NO_EFFECT_ON_RESULTS, *ignored)
        keys = {key: value for key, value in flatten(self.settings()).items() if key not in left_out}
        return json.dumps([self.options, keys], sort_keys=True, default=str)

    def name(self) -> str:
        recipe = [self.options[group] for group in RECIPE_GROUPS if getattr(self, group)]
        budget = f"ratio={self.labeled_ratio:g}"
        if self.labels.count or self.labels.per_class:
            budget = f"labels={self.labels.count}" if self.labels.count else f"labels_a_class={self.labels.per_class}"
        shown = {key: value for key, value in self.varied.items() if key not in ("labels.count", "labels.per_class")}
        # Names go into reports and model cards, which are shared, so they have no folder of the user's.
        varied = [f"{key}={file_name(value) if key == 'dataset.path' else value}" for key, value in shown.items()]
        return " ".join([self.spec.label, *recipe, budget, *varied])


def shareable_name(name: str, settings: Mapping[str, str]) -> str:
    """Version 0.1 could name a run with the whole path of its file."""
    path = settings.get("dataset.path")
    return name.replace(f"dataset.path={path}", f"dataset.path={file_name(path)}")


def section[Section](kind: type[Section], name: str, settings: Settings) -> Section:
    known = [key.name for key in fields(kind)]  # type: ignore[arg-type]
    for key in settings:
        if key not in known:
            raise unknown("key", f"{name}.{key}", [f"{name}.{other}" for other in known])
    return kind(**settings)


def file_name(path: object) -> str:
    """Without its folders. A course's path may list several."""
    listed = str(path).strip("[]").split(",") if str(path).startswith("[") else [str(path)]
    return ",".join(PureWindowsPath(one.strip(' "')).name for one in listed)  # which knows both kinds of slash


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Settings:
    """Nested settings with dotted keys, such as `cv.folds`."""
    flat: Settings = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and f"{prefix}{key}" not in _KEPT_WHOLE:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat
