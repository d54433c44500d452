"""From a grid to the runs that it really means. Grids, tuning and clusters all come through here."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

from hydra.utils import get_object
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fewlabel import params
from fewlabel.errors import UserError, unknown
from fewlabel.experiment.composer import GROUPS, Composer, Config
from fewlabel.experiment.overrides import Grid

_MOST_CELLS = 100_000
NO_EFFECT_ON_RESULTS = ("n_jobs", "force", "tracking.uri", "tracking.experiment", "dataset.credit")


@dataclass
class Cell:
    """One run to make."""

    choices: dict[str, str]  # each group's option
    config: Config
    varied: dict[str, Any] = field(default_factory=dict)  # other keys that tell it from the sweep's other runs
    tags: dict[str, str] = field(default_factory=dict)

    def identity(self) -> str:
        keys = {k: v for k, v in flatten(self.config).items() if k not in NO_EFFECT_ON_RESULTS}
        return json.dumps([self.choices, keys], sort_keys=True)

    def name(self) -> str:
        dataset = self.config["dataset"]
        simulated = dataset.get("simulation") and not dataset["path"]
        parts = [dataset["name"] + "-simulated" * bool(simulated)]
        parts += [self.choices[group] for group in GROUPS[1:] if self.choices[group] != "none"]
        varied = [f"{key}={value}" for key, value in self.varied.items()]
        return " ".join([*parts, f"ratio={self.config['labeled_ratio']:g}", *varied])


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, Mapping) and f"{prefix}{key}" not in ("dataset.source", "dataset.views")
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def plan(
    composer: Composer, grid: Grid, classifiers: Mapping[str, str] | None = None, controls: bool = False
) -> list[Cell]:
    """Expand the grid, drop what does not apply, merge equal cells, and refuse wrong keys and values."""
    for group in GROUPS:
        for option in grid.get(group, []):
            composer.check_option(group, option)
    if (size := math.prod(map(len, grid.values()))) > _MOST_CELLS:
        raise UserError(f"The sweep has {size:,} cells; the limit is {_MOST_CELLS:,}.")
    points = [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
    for point in points:
        if point.get("method") in (classifiers or {}):
            point["classifier"] = (classifiers or {})[point["method"]]
    varied = [key for key, values in grid.items() if len(values) > 1 and key not in (*GROUPS, "labeled_ratio")]
    cells = [_cell(composer, point, varied) for point in points]
    _check_keys(composer, grid, cells)
    if controls:
        cells += [_cell(composer, control, varied) for point in points for control in _controls(point)]
    # Last, because it imports the methods, and a mistyped option should not have to wait for that.
    for cell in cells:
        _drop_unused(cell)
    return list({cell.identity(): cell for cell in cells}.values())


def _controls(point: dict[str, Any]) -> Iterator[dict[str, Any]]:
    same_labels = {key: value for key, value in point.items() if not key.startswith("+method.")}
    yield same_labels | {"method": "supervised"}
    yield same_labels | {"method": "supervised", "labeled_ratio": 1.0}


def _cell(composer: Composer, point: dict[str, Any], varied: list[str]) -> Cell:
    config, choices = composer.compose(point)
    for key, value in point.items():
        *path, last = key.lstrip("+").split(".")
        node: Any = config
        for step in path:
            node = (node.setdefault(step, {}) if key[0] == "+" else node.get(step)) if isinstance(node, dict) else None
        new = key[0] == "+" and path and (config[path[0]] or path[0] not in GROUPS)
        if key not in GROUPS and isinstance(node, dict) and (last in node or new):
            node[last] = value
    if "${" in repr(config):
        try:
            config = OmegaConf.to_container(OmegaConf.create(config), resolve=True)  # type: ignore[assignment]
        except OmegaConfBaseException as error:
            raise UserError(str(error).splitlines()[0]) from error
    _check_values(config)
    config["tracking"]["uri"] = None  # it may hold a password; the command has put it in the environment
    config["labeled_ratio"] = float(config["labeled_ratio"])
    flat = flatten(config)
    return Cell(choices, config, {k.lstrip("+"): flat[k.lstrip("+")] for k in varied if k.lstrip("+") in flat})


def _check_keys(composer: Composer, grid: Grid, cells: list[Cell]) -> None:
    """A key must mean something in at least one cell. Those of the generator may go unused."""
    known = {key for cell in cells for key in flatten(cell.config)} | set(GROUPS)
    for key in (key.lstrip("+") for key in grid):
        group = key.split(".")[0]
        if any(name == key or name.startswith(f"{key}.") for name in known):
            continue
        if group == "generator" and key in flatten(composer.compose({"generator": "tvae"})[0]):
            continue
        near = [name for name in known if name.startswith(f"{group}.") and not name.endswith("_target_")]
        raise unknown(
            "key", key, sorted(near or {name for name in known if name.split(".")[0] not in GROUPS or name in GROUPS})
        )


def _check_values(config: Config) -> None:
    for section in ("cv", "tracking"):
        if not isinstance(config[section], dict):
            raise UserError(f"{section} is a section. Set one of its keys, such as cv.folds or tracking.experiment.")
    params.between("labeled_ratio", config["labeled_ratio"], 0, 1, above=True)
    params.whole("seed", config["seed"], 0)
    params.between("seed", config["seed"], 0, 2**32 - 1)
    params.whole("top_k", config["top_k"], 1)
    params.whole("cv.folds", config["cv"]["folds"], 2)
    params.between("cv.holdout", config["cv"]["holdout"], 0, 0.5, above=bool(config["cv"]["score_holdout"]))
    if config["n_jobs"] != -1:
        params.whole("n_jobs, unless -1,", config["n_jobs"], 1)
    flat = flatten(config)
    for switch in ("force", "cv.stratify_labels", "cv.score_holdout", "tracking.models", "tracking.store_rows"):
        params.one_of(switch, flat[switch], True, False)
    if not config["tracking"]["experiment"]:
        raise UserError("tracking.experiment must be a name.")


def _drop_unused(cell: Cell) -> None:
    target = cell.config["method"].get("_target_")
    try:
        method = get_object(target)
    except (ImportError, ValueError, AttributeError) as error:
        raise UserError(f"Cannot import '{target}', the _target_ of method={cell.choices['method']}.") from error
    used = {
        "classifier": "estimator" in signature(method).parameters,
        "generator": getattr(method, "takes_synthetic_rows", True),
    }
    for group in (group for group, applies in used.items() if not applies):
        cell.choices[group], cell.config[group] = "none", {}
        cell.varied = {key: value for key, value in cell.varied.items() if not key.startswith(f"{group}.")}
