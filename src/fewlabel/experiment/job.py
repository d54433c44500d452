"""A run that is ready to start."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from fewlabel.experiment.recipe import Recipe
from fewlabel.experiment.run_config import RunConfig
from fewlabel.experiment.sampling import Sampling


class Job(NamedTuple):
    config: RunConfig
    recipe: Recipe
    key: str  # equal for repeats of one run
    sampling: Sampling
    provenance: dict[str, str]  # tags
    leading_words: str = ""  # of its name in MLflow
    is_needed_once: bool = False  # so it is not stored if another sweep has stored it meanwhile

    @property
    def place(self) -> tuple[str, str]:
        """Where the store has this run, if it has it."""
        return self.config.tracking.experiment, self.key

    @property
    def predictions_file(self) -> Path | None:
        if self.config.predictions is None:
            return None
        name = re.sub(r"[^\w=.-]+", "_", self.config.name())[:100]
        return Path(self.config.predictions, f"{name}-{self.key[:8]}.csv").expanduser()

    @property
    def known_fault(self) -> str:
        fault = getattr(self.recipe.method, "known_fault", "")
        return f"{self.config.method.name} has a known fault: {fault}." if fault else ""

    def shared_work(self) -> str:
        """Equal for jobs that have the same folds and the same synthetic rows."""
        settings = self.config.settings()
        return json.dumps(
            [settings[key] for key in ("dataset", "cv", "seed", "labeled_ratio", "labels", "generator")], default=str
        )
