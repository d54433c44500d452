"""Configs from Hydra. It takes a tenth of a second over one, so a sweep's are put together from parts."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fewlabel.errors import UserError, unknown

GROUPS = ("dataset", "method", "classifier", "generator", "fairness")
_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"  # a wheel, or a checkout

Config = dict[str, Any]


class Composer:
    def __init__(self, loader: ConfigLoader, experiment: str | None = None) -> None:
        self.loader, self.experiment = loader, experiment
        self._parts: dict[tuple[str, ...], tuple[Config, dict[str, str]]] = {}

    def options(self, group: str) -> list[str]:
        nested = [f"sslearn/{name}" for name in self.loader.get_group_options(f"{group}/sslearn")]
        nested += [f"sklearn/{name}" for name in self.loader.get_group_options(f"{group}/sklearn")]
        return [name for name in self.loader.get_group_options(group) if not name.startswith("_")] + nested

    def check_option(self, group: str, option: object) -> None:
        if option not in self.options(group):
            raise unknown(group, option, self.options(group))

    def hydra_config(self, overrides: Sequence[str]) -> DictConfig:
        """The whole config, with Hydra's own part."""
        chosen = [f"experiment={self.experiment}"] if self.experiment else []
        try:
            return self.loader.load_configuration("config", [*chosen, *overrides], RunMode.MULTIRUN, from_shell=False)
        except (HydraException, OmegaConfBaseException) as error:
            raise UserError(" ".join(str(error).split("Config search path")[0].split())) from error

    def _part(self, *overrides: str) -> tuple[Config, dict[str, str]]:
        if overrides not in self._parts:
            composed = self.hydra_config(overrides)
            choices = {group: composed.hydra.runtime.choices[group] for group in GROUPS}
            config: Any = OmegaConf.to_container(
                OmegaConf.masked_copy(composed, [str(k) for k in composed if k != "hydra"])
            )
            self._parts[overrides] = config, choices
        return self._parts[overrides]

    def compose(self, chosen: dict[str, Any]) -> tuple[Config, dict[str, str]]:
        """The config, not yet resolved, for these options of the groups; and every group's option."""
        dataset = [f"dataset={chosen['dataset']}"] if "dataset" in chosen else []
        config, choices = map(dict, self._part(*dataset))
        for group in GROUPS[1:]:
            if chosen.get(group, choices[group]) != choices[group]:
                config[group], choices[group] = (
                    self._part(*dataset, f"{group}={chosen[group]}")[0][group],
                    chosen[group],
                )
        return copy.deepcopy(config), choices


@contextmanager
def open_composer(config_dirs: Sequence[Path] = (), experiment: str | None = None) -> Iterator[Composer]:
    """`config_dirs` are the user's own folders, laid out like `conf`."""
    for folder in config_dirs:
        if not folder.is_dir():
            raise UserError(f"--config-dir: there is no folder '{folder}'.")
        for file in folder.glob("*/**/*.yaml"):
            if (CONF / file.relative_to(folder)).exists() and folder.resolve() != CONF:
                raise UserError(f"{file} has the name of a built-in option, which would hide it. Rename it.")
    with initialize_config_dir(str(CONF), version_base="1.3"):
        loader = GlobalHydra.instance().config_loader()
        if config_dirs:
            search_path = loader.get_search_path()
            for folder in config_dirs:
                search_path.prepend("user", f"file://{folder.resolve()}", SearchPathQuery(provider="schema"))
            loader = type(loader)(search_path)  # type: ignore[call-arg]
        composer = Composer(loader, experiment)
        if experiment:
            composer.check_option("experiment", experiment)
        yield composer
