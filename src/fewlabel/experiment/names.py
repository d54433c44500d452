"""MLflow's table shows only the start of a run's name, so that start has what tells a sweep's runs apart."""

import pandas as pd

from fewlabel.experiment.run_config import RECIPE_GROUPS, RunConfig, file_name

_SHOWN_LETTERS, _FEWEST_LETTERS = 20, 3


def leading_words(configs: list[RunConfig]) -> list[str]:
    """For each run, the settings that differ between the runs, shortened as far as they stay distinct."""
    settings = pd.DataFrame([_settings(config) for config in configs]).fillna("")
    differing = settings.loc[:, settings.nunique() > 1]
    room = max(_SHOWN_LETTERS // max(differing.shape[1], 1) - 1, _FEWEST_LETTERS)
    words = [_shortened(values, room) for _, values in differing.items()]
    return [" ".join(filter(None, (column[place] for column in words))) for place in range(len(configs))]


def _settings(config: RunConfig) -> dict[str, str]:
    budget = config.labels.count or config.labels.per_class or config.labeled_ratio
    recipe = {group: config.options[group] for group in RECIPE_GROUPS if getattr(config, group)}
    varied = {key: file_name(value) for key, value in config.varied.items() if not key.startswith("labels.")}
    return {"dataset": config.spec.name, **recipe, "budget": f"{budget:g}", **varied}


def _shortened(values: pd.Series, room: int) -> list[str]:
    distinct = set(values)
    short = {}
    for value in distinct:
        length = len(value) if value.replace(".", "").isdigit() else room
        while length < len(value) and any(other[:length] == value[:length] for other in distinct - {value}):
            length += 1
        short[value] = value[:length]
    return [short[value] for value in values]
