"""Running a stored run again."""

from dataclasses import replace
from inspect import isclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.config.building import Builder
from fewlabel.errors import UserError
from fewlabel.experiment.events import Listener
from fewlabel.experiment.identity import own_file, targets_in
from fewlabel.experiment.options import target_of
from fewlabel.experiment.provenance import COMMIT_TAG, LIBRARIES_TAG
from fewlabel.experiment.run_config import GROUPS, RunConfig
from fewlabel.experiment.sweep import Sweep
from fewlabel.tracking.runs import Run, read_run
from fewlabel.tracking.store import RERUNS, Store


class Repeat(NamedTuple):
    run: Run
    scores: pd.DataFrame  # `before` and `now`
    changed: list[str]  # what else differs, by its tag

    @property
    def differing(self) -> pd.DataFrame:
        return self.scores[~np.isclose(self.scores["before"], self.scores["now"], rtol=0, atol=1e-9)]


def rerun(store: Store, run_id: str, data: str | None, listener: Listener) -> Repeat:
    """`data` is where the run's file or folder is now."""
    old, settings = read_run(store, run_id)
    for target in targets_in(settings):
        _check_target(target)
    settings["tracking"] = {key: value for key, value in settings["tracking"].items() if key != "uri"}
    settings["tracking"]["experiment"] = RERUNS
    settings["dataset"] |= {"path": data} if data else {}
    config = RunConfig.from_settings(settings, {group: old.params[group] for group in GROUPS})
    config = replace(config, tags={"fewlabel.rerun_of": old.id})
    if config.spec.is_own and config.spec.path is None:
        raise UserError("This run was trained on a DataFrame. Save it as a file, and name that with --data.")
    with Sweep(Builder(), store.uri, listener) as sweep:
        if sweep.tables.of(config).fingerprint != old.tags["data.fingerprint"]:
            raise UserError("The data is not what this run had. Name the file as it was then with --data.")
        outcome = sweep.run([config], resume=False)
    if problem := outcome.problem():
        raise UserError(problem)
    [(_, new)] = outcome.runs
    scores = pd.DataFrame({"before": old.metrics, "now": new.metrics}).dropna()
    causes = ["fewlabel.code", LIBRARIES_TAG, COMMIT_TAG, *(tag for tag in new.tags if tag.endswith(".code"))]
    changed = [tag for tag in dict.fromkeys(causes) if old.tags.get(tag) != new.tags.get(tag)]
    return Repeat(new, scores[~scores.index.str.contains("seconds")], changed)


def _check_target(target: str) -> None:
    """Others may write to a store, so its settings can name only estimators, metrics and the user's own code."""
    named = target_of("run", {"_target_": target})
    module = getattr(named, "__module__", None) or ""
    is_estimator = isclass(named) and hasattr(named, "get_params")
    if not (is_estimator or module.startswith("sklearn.metrics") or own_file(module)):
        raise UserError(f"The run names '{target}', which is no estimator, metric or code of yours, so it is not run.")
