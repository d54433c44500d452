"""Configs, as Hydra composes them."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fewlabel.errors import UserError, unknown
from fewlabel.experiment.options import CONF
from fewlabel.experiment.run_config import Settings


class Composer:
    def __init__(self, config_name: str) -> None:
        self.config_name = config_name
        self.loader = GlobalHydra.instance().config_loader()
        self._options: dict[str, list[str]] = {}
        self._resolver_cache: dict[str, Any] = {}

    def options(self, group: str) -> list[str]:
        """Those in subfolders too, and none if `group` is no group. A name that starts with _ is only a part."""
        if group not in self._options:
            names = [name for name in self.loader.get_group_options(group) if not name.startswith("_")]
            for folder in self.loader.get_group_options(group, ObjectType.GROUP):
                names += [f"{folder}/{name}" for name in self.options(f"{group}/{folder}")]
            self._options[group] = names
        return self._options[group]

    def check_option(self, group: str, option: str) -> None:
        if option.removesuffix(".yaml") not in self.options(group):
            raise unknown(group, option, self.options(group))

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """The whole config, with Hydra's own part."""
        with _as_user_errors():
            return self.loader.load_configuration(self.config_name, list(overrides), RunMode.RUN)

    def resolved(self, config: DictConfig, keys: Sequence[str], *, missing: bool = False) -> Settings:
        """These top-level keys as plain values, with their interpolations filled in. `missing` lets ??? stay."""
        with _as_user_errors():
            values = unresolved(config, keys)
            if "${" not in repr(values) and "???" not in repr(values):
                return values
            HydraConfig.instance().set_config(config)  # for ${hydra:...}
            OmegaConf.set_cache(config, self._resolver_cache or OmegaConf.get_cache(config))  # one ${now:...} a sweep
            values = {key: _plain(config[key], missing) for key in keys}
            self._resolver_cache = OmegaConf.get_cache(config)
            return values

    def info(self, topic: str, overrides: Sequence[str]) -> str:
        """What Hydra's `--info` says. Hydra logs it, so logging is lent to it for the while."""
        root, text = logging.getLogger(), io.StringIO()
        handlers, level, disabled = root.handlers[:], root.level, root.manager.disable
        logging.disable(logging.NOTSET)
        try:
            with _as_user_errors(), redirect_stdout(text):
                GlobalHydra.instance().hydra.show_info(topic, self.config_name, list(overrides))  # type: ignore[union-attr]
        finally:
            root.handlers = handlers
            root.setLevel(level)
            logging.disable(disabled)
        return text.getvalue()


def job_keys(config: DictConfig) -> list[str]:
    return [str(key) for key in config if key != "hydra"]


def unresolved(config: DictConfig, keys: Sequence[str]) -> Settings:
    values: Any = OmegaConf.to_container(config)
    return {key: values[key] for key in keys}


def _plain(value: object, missing: bool) -> object:
    return (
        OmegaConf.to_container(value, resolve=True, throw_on_missing=not missing)
        if OmegaConf.is_config(value)
        else value
    )


@contextmanager
def _as_user_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        text = str(error).partition("Config search path")[0].partition("object_type=")[0]
        if not text.strip() or text.startswith("Error merging"):
            text += f": {str(error.__cause__).partition('object_type=')[0]}"
        if "nterpolation" in type(error).__name__:
            text += r" (To keep ${ as text, write \${.)"
        raise UserError(" ".join(text.removeprefix(":").split())) from error


@contextmanager
def open_composer(
    config_dirs: Sequence[Path] = (), config_name: str = "config", config_path: Path | None = None
) -> Iterator[Composer]:
    """The user's folders are laid out like `conf`. `config_dirs` add to it, and `config_path` comes before it."""
    for folder in [*config_dirs, *([config_path] if config_path else [])]:
        if not folder.is_dir():
            raise UserError(f"There is no folder of configs '{folder}'.")
    for folder in config_dirs:
        _refuse_hidden_files(folder)
    later = [CONF, *config_dirs] if config_path else config_dirs
    with initialize_config_dir(str((config_path or CONF).resolve()), job_name="fewlabel", version_base="1.3"):
        hydra: Any = GlobalHydra.instance().hydra
        search_path = hydra.config_loader.get_search_path()
        for folder in later:
            search_path.prepend("user", f"file://{folder.resolve()}", SearchPathQuery(provider="schema"))
        hydra.config_loader = type(hydra.config_loader)(search_path)  # a loader reads its path only when it is made
        yield Composer(config_name)


def _refuse_hidden_files(folder: Path) -> None:
    """Hydra would silently take the built-in file."""
    if folder.resolve() == CONF:
        return
    for built_in in CONF.rglob("*.yaml"):
        file = folder / built_in.relative_to(CONF)
        if file.exists():
            raise UserError(
                f"{file} has the name of a built-in file, which would hide it. "
                "Rename it, or put your folder first with --config-path."
            )
