"""A run's unfitted parts, as Hydra makes them from their `_target_`."""

import re
from inspect import signature
from typing import Any

from hydra.utils import instantiate

from fewlabel.errors import UserError, one_line, unknown
from fewlabel.experiment.options import target_of
from fewlabel.experiment.recipe import Recipe
from fewlabel.experiment.run_config import RECIPE_GROUPS, Option, RunConfig


class Builder:
    """Makes each distinct part once. Runs only ever fit copies."""

    def __init__(self) -> None:
        self._made: dict[str, Any] = {}

    def __call__(self, config: RunConfig) -> Recipe:
        return Recipe(*(self._part(group, getattr(config, group)) for group in RECIPE_GROUPS))

    def _part(self, group: str, option: Option) -> Any:
        if option and repr(option) not in self._made:
            target = target_of(group, option.settings)  # its error is plainer than Hydra's
            try:
                self._made[repr(option)] = instantiate(option.settings, _convert_="all")
            except Exception as error:
                cause = one_line(error.__cause__ or error)
                unexpected = re.search(r"unexpected keyword argument '(\w+)'", cause)
                if unexpected and unexpected[1] in option.settings:
                    raise unknown(f"setting of the {group}", unexpected[1], signature(target).parameters) from error
                raise UserError(f"Cannot make the {group}: {cause}") from error
        return self._made.get(repr(option))
