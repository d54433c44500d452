"""The tables of one sweep."""

import functools
import json

from fewlabel.data.spec import DatasetSpec
from fewlabel.data.splits import Fold, make_folds
from fewlabel.data.table import Table, load_table
from fewlabel.experiment.run_config import RunConfig
from fewlabel.reading.files import RawTable

_KEPT_IN_MEMORY = 16


class Tables:
    """Reads each dataset once. `rows` stand in for the file, where the caller has a DataFrame."""

    def __init__(self, rows: RawTable | None = None) -> None:
        @functools.lru_cache(_KEPT_IN_MEMORY)
        def load(settings: str) -> Table:
            return load_table(DatasetSpec(**json.loads(settings)), rows)

        self._load = load

    def of(self, config: RunConfig) -> Table:
        return self._load(json.dumps(config.dataset.settings, default=str))

    def folds_of(self, config: RunConfig) -> list[Fold]:
        return make_folds(self.of(config), config.cv, config.labeled_ratio, config.seed, config.labels)
