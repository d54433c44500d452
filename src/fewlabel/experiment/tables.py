"""The tables of one sweep."""

import functools
import json

from fewlabel.data.spec import DatasetSpec, Labels, Protocol
from fewlabel.data.splits import Fold, make_folds
from fewlabel.data.table import Table, load_table
from fewlabel.experiment.run_config import RunConfig
from fewlabel.reading.files import RawTable

_KEPT_IN_MEMORY = 16
_KEPT_FOLDS = 2  # they are made to check a run, and are needed again to start it


class Tables:
    """Reads each dataset once. `rows` stand in for the file, where the caller has a DataFrame."""

    def __init__(self, rows: RawTable | None = None) -> None:
        @functools.lru_cache(_KEPT_IN_MEMORY)
        def load(settings: str) -> Table:
            return load_table(DatasetSpec(**json.loads(settings)), rows)

        @functools.lru_cache(_KEPT_FOLDS)
        def split(settings: str, cv: Protocol, ratio: float, seed: int, labels: Labels) -> list[Fold]:
            return make_folds(load(settings), cv, ratio, seed, labels)

        self._load, self._split = load, split

    def of(self, config: RunConfig) -> Table:
        return self._load(_settings(config))

    def folds_of(self, config: RunConfig) -> list[Fold]:
        return self._split(_settings(config), config.cv, config.labeled_ratio, config.seed, config.labels)


def _settings(config: RunConfig) -> str:
    return json.dumps(config.dataset.settings, default=str)
