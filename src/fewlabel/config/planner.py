"""From a grid to the runs that it really means. Hydra composes each of them."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fewlabel.config.composer import Composer, job_keys, unresolved
from fewlabel.config.overrides import Grid, Setting
from fewlabel.errors import UserError, unknown
from fewlabel.experiment.options import own_classifier, read_option, target_of, unused_groups
from fewlabel.experiment.run_config import GROUPS, KEYS, RECIPE_GROUPS, Option, RunConfig, Settings, flatten

type Point = dict[str, Setting]  # one value for each key of a grid
_MOST_RUNS = 100_000


@dataclass
class PlannedRun:
    config: RunConfig
    overrides: list[Setting]  # what Hydra was given
    composed: Settings  # and what it made of them, before interpolations are filled in
    resolved: Settings
    store_uri: str | None
    unused: dict[str, str] = field(default_factory=dict)  # groups that the method has no use for, and why


class Planner:
    """`shared` overrides go into every run: the experiment, and Hydra's own settings."""

    def __init__(self, composer: Composer, shared: Sequence[str] = ()) -> None:
        self.composer, self.shared = composer, list(shared)
        self._keys: dict[tuple[Setting, ...], set[str]] = {}

    def plan(
        self, grid: Grid, classifiers: Mapping[str, str] | None = None, controls: bool = False
    ) -> list[PlannedRun]:
        """Expand the grid, drop what does not apply, merge equal runs, and refuse wrong keys and values."""
        self.check_options(grid)
        size = math.prod(map(len, grid.values()))
        if size > _MOST_RUNS:
            raise UserError(f"The sweep has {size:,} runs; the limit is {_MOST_RUNS:,}.")
        points = [dict(zip(grid, settings)) for settings in itertools.product(*grid.values())]
        for point in points:
            if classifiers and "method" in point and point["method"].value in classifiers:
                point["classifier"] = Setting("classifier", classifiers[str(point["method"].value)], is_group=True)
        self._check_keys(grid, points)
        if controls:
            points += [control for point in points for control in _controls(point)]
        varied = [key for key, settings in grid.items() if len(settings) > 1]
        distinct = {frozenset(point.values()): point for point in points}
        runs: dict[tuple[str, str, str | None], PlannedRun] = {}
        for point in distinct.values():
            run = self.plan_one(point, varied)
            runs.setdefault((run.config.identity(), run.config.tracking.experiment, run.store_uri), run)
        return list(runs.values())

    def plan_one(self, point: Point, varied: Iterable[str] = ()) -> PlannedRun:
        overrides = [setting for setting in point.values() if self._applies(setting, point)]
        try:
            composed = self.composer.compose([*self.shared, *map(str, overrides)])
        except UserError:
            self._refuse_unknown([setting for setting in overrides if _must_exist(setting)], self._keys_of(point))
            raise
        raw = unresolved(composed, job_keys(composed))
        if per_job := re.search(r"\$\{hydra:(job\.(num|id)|runtime\.output_dir)\}", repr(raw)):
            raise UserError(f"{per_job[0]} has no value in a run's config, since one Hydra job holds many runs.")
        resolved = self.composer.resolved(composed, job_keys(composed))
        choices = dict(composed.hydra.runtime.choices)
        settings = _without_helpers(resolved, raw)
        store_uri = None
        if isinstance(tracking := settings.get("tracking"), dict):
            settings["tracking"] = tracking = dict(tracking)
            store_uri = tracking.pop("uri", None)
        names = {group: _option_name(group, choices.get(group), settings.get(group)) for group in GROUPS}
        for group in RECIPE_GROUPS[1:]:
            if names[group] == "none":  # keys that were set for a group that is switched off
                stray = [Setting(key, None) for key in flatten({group: settings.get(group) or {}}) if key not in point]
                self._refuse_unknown(stray, _generator_keys())
                settings[group] = {}
        config, unused = _without_unused(RunConfig.from_settings(settings, names), raw)
        values = flatten(resolved) | choices
        shown = {
            key: values[key]
            for key in varied
            if key in values and key not in (*GROUPS, "labeled_ratio") and _has_use(key, config, unused)
        }
        return PlannedRun(replace(config, varied=shown), overrides, raw, resolved, store_uri, unused)

    def check_options(self, grid: Grid) -> None:
        for setting in itertools.chain(*grid.values()):
            if setting.is_group and setting.key in GROUPS and setting.prefix != "~":
                self.composer.check_option(setting.key, str(setting.value).strip("'\""))

    def _keys_of(self, point: Point) -> set[str]:
        """The keys that the point's options bring, and those that it adds itself."""
        groups = tuple(setting for setting in point.values() if setting.is_group)
        if groups not in self._keys:
            composed = self.composer.compose([*self.shared, *map(str, groups)])
            self._keys[groups] = set(_all_keys(unresolved(composed, job_keys(composed))))
        return self._keys[groups] | {setting.key for setting in point.values() if setting.prefix.startswith("+")}

    def _applies(self, setting: Setting, point: Point) -> bool:
        """A sweep may set a key that only some of its options have, such as `generator.epochs`."""
        return not _belongs_to_an_option(setting) or setting.key in self._keys_of(point)

    def _check_keys(self, grid: Grid, points: list[Point]) -> None:
        """An option's key must mean something in at least one run. Those of the generator may go unused."""
        settings = [setting for setting, *_ in grid.values() if _belongs_to_an_option(setting)]
        if settings:
            self._refuse_unknown(settings, _generator_keys().union(*map(self._keys_of, points)))

    def _refuse_unknown(self, settings: list[Setting], known: set[str]) -> None:
        for setting in settings:
            if setting.key not in known:
                section = setting.key.split(".")[0]
                near = [key for key in known if key.startswith(f"{section}.") and not key.endswith("_target_")]
                general = [key for key in known if key.split(".")[0] not in GROUPS or key in GROUPS]
                raise unknown("key", setting.key, sorted(near or general))


def ignored(typed: Grid, runs: list[PlannedRun]) -> Iterator[str]:
    """A note on each typed setting that no run has a use for."""
    for key, (setting, *_) in typed.items():
        group = key.split(".")[0]
        if group not in RECIPE_GROUPS[1:] or setting.prefix == "~" or (key == group and setting.value == "none"):
            continue
        having = [run for run in runs if key in {given.key for given in run.overrides}]
        if not any(_has_use(key, run.config, run.unused) for run in having):
            run = runs[0]
            why = (
                f"{run.config.method.name} {run.unused[group]}" if group in run.unused else f"no {group} here takes it"
            )
            yield f"No run uses {key}: {why}."


def _has_use(key: str, config: RunConfig, unused: dict[str, str]) -> bool:
    group = key.split(".")[0]
    return group not in GROUPS or (bool(getattr(config, group)) and group not in unused)


def _must_exist(setting: Setting) -> bool:
    return not setting.is_group and not setting.prefix.startswith("+")


def _belongs_to_an_option(setting: Setting) -> bool:
    section, dot, _ = setting.key.partition(".")
    return _must_exist(setting) and section in GROUPS and bool(dot)


def _all_keys(value: object, prefix: str = "") -> Iterator[str]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield f"{prefix}{key}"
        yield from _all_keys(inner, f"{prefix}{key}.")


def _controls(point: Point) -> Iterator[Point]:
    """The classifier alone, on the same labels and on all."""
    control = {key: setting for key, setting in point.items() if key.split(".")[0] not in ("method", "generator")}
    control["method"] = Setting("method", "supervised", is_group=True)
    yield control
    control = {key: setting for key, setting in control.items() if not key.startswith("labels.")}
    yield control | {"labeled_ratio": Setting("labeled_ratio", "1.0", "++")}


def _without_helpers(resolved: Settings, raw: Settings) -> Settings:
    """Without the user's own top-level keys that an interpolation reads. Any other would have no effect."""
    read = set(re.findall(r"\$\{(?:oc\.[\w.]+:)?\s*\.*(\w+)", repr(raw)))
    return {key: value for key, value in resolved.items() if key in KEYS or key not in read}


def _option_name(group: str, choice: str | None, settings: object) -> str:
    """A config may spell a group's keys out and choose no option. Its class, or its name, then names it."""
    if choice not in (None, "none") or not isinstance(settings, dict):
        return str(choice or "none").removesuffix(".yaml")
    if group == "dataset":
        return str(settings.get("name", "file"))
    if choice is None and settings and "_target_" not in settings:
        raise UserError(f"The {group} has no _target_, which names its class.")
    return str(settings.get("_target_", "none")).rpartition(".")[2]


def _without_unused(config: RunConfig, raw: Settings) -> tuple[RunConfig, dict[str, str]]:
    method = config.method.settings
    unused = unused_groups(target_of("method", method), method)
    if isinstance(raw["method"], dict) and raw["method"].get("estimator") == "${classifier}":
        unused.pop("classifier", None)
    if "classifier" in unused:
        config = replace(config, classifier=own_classifier(method))
    if "generator" in unused:
        config = replace(config, generator=Option())
    return config, unused


def _generator_keys() -> set[str]:
    """These may be set while there is no generator, so that one command sweeps with and without."""
    return set(_all_keys({"generator": read_option("generator", "tvae")}))
