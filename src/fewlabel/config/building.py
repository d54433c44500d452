"""A run's unfitted parts, as Hydra makes them from their `_target_`."""

from typing import Any

from hydra.utils import instantiate

from fewlabel.errors import UserError, one_line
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
            target_of(group, option.settings)  # for its plainer error
            try:
                self._made[repr(option)] = instantiate(option.settings, _convert_="all")
            except Exception as error:
                raise UserError(f"Cannot make the {group}: {one_line(error.__cause__ or error)}") from error
        return self._made.get(repr(option))
