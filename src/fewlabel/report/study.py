"""An experiment's runs, arranged so that only what is comparable meets."""

from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.experiment.run_config import file_name
from fewlabel.tracking.runs import Run

CONTROL = "supervised"
SETUP = ["method", "classifier", "generator"]
RESULT_KEY = ["data", "ratio", *SETUP]  # runs that agree in these differ only in their seed
_NOT_SETTINGS = ("_target_", "method.name", "dataset.path", "dataset.encoding", "dataset.credit", "dataset.source")
_FINGERPRINT_CHARACTERS = 6  # enough to tell a study's versions of one dataset apart

Details: TypeAlias = dict[str, Any]  # a run's details.json
BySeed: TypeAlias = dict[int, Array]  # for each seed, one value a fold


class Result(Protocol):
    """A line of `Study.results`: one set-up on one dataset at one ratio, with its seeds pooled.

    The line also has each metric's mean over the folds under the metric's name, and its deviation as `NAME_std`.
    """

    data: str
    ratio: float
    method: str
    classifier: str
    generator: str
    setup: str  # those three, as one name
    is_control: bool
    constant: bool  # most folds predicted one class
    n_folds: int
    folds: dict[str, BySeed]  # by metric
    control_folds: dict[str, BySeed]  # the same for the classifier on the labels alone
    run: Run  # the first seed's
    details: Details  # the first seed's


class Study:
    """`runs` has a line for each run, and `results` a line for each `Result`.

    `data` names a table and a protocol: two versions of one dataset, or two numbers of folds, get two names.
    Likewise a method, classifier or generator is named with whatever settings tell it from its namesakes.
    """

    def __init__(self, name: str, runs: list[Run], details: list[Details]) -> None:
        self.name = name
        self.n_stored = len(runs)
        self.params = params = pd.DataFrame([run.params for run in runs])

        frame = pd.DataFrame({"run": runs, "details": details})
        frame["dataset"] = params["dataset.name"] + [" (simulated)" if run.simulated else "" for run in runs]
        frame["protocol"] = [run.protocol for run in runs]
        frame["data"] = self._with_settings(frame["dataset"], ("dataset.", "cv."))
        # Equal settings can still mean other rows, as when a file was edited.
        ambiguous = frame.groupby("data")["protocol"].transform("nunique") > 1
        fingerprints = [protocol[0][:_FINGERPRINT_CHARACTERS] for protocol in frame["protocol"][ambiguous]]
        frame.loc[ambiguous, "data"] += [f" [{fingerprint}]" for fingerprint in fingerprints]
        frame["ratio"] = params["labeled_ratio"].astype(float)
        frame["seed"] = params["seed"].astype(int)
        for group in (*SETUP, "fairness"):
            frame[group] = self._with_settings(params[group], (f"{group}.",))
        frame["is_control"] = (params["method"] == CONTROL) & (params["fairness"] == "none")
        frame["method"] += np.where(params["fairness"] == "none", "", " + " + frame["fairness"])

        self.runs = frame.drop_duplicates([*RESULT_KEY, "seed"], keep="last")
        results = [_pool_seeds(seeds) for _, seeds in self.runs.groupby(RESULT_KEY, sort=False)]
        self.results = pd.DataFrame(results).sort_values(["data", "ratio"], kind="stable", ignore_index=True)

    def _with_settings(self, names: pd.Series, prefixes: tuple[str, ...]) -> pd.Series:
        """Each run's name, followed by the settings under `prefixes` in which runs of that name differ."""
        keys = [key for key in self.params if key.startswith(prefixes) and not key.endswith(_NOT_SETTINGS)]
        named = names.copy()
        for _, settings in self.params[keys].groupby(names):
            # A dataset key that an earlier version lacked is no difference. The fingerprint tells its rows apart.
            differing = settings.loc[:, settings.nunique(dropna="dataset." in prefixes) > 1]
            if not differing.empty:
                named[settings.index] += [_in_brackets(own) for own in differing.to_dict("records")]
        return named

    @property
    def competitors(self) -> pd.DataFrame:
        """The results that are not controls; all of them if there are no others."""
        others = self.results[~self.results["is_control"]]
        return self.results if others.empty else others

    def table_of_runs(self) -> pd.DataFrame:
        """A line for each run, with its settings and metrics: the report's runs.csv."""
        lines = [
            {"run_id": run.id, "run_name": shareable_name(run), **run.params}
            | {"dataset.path": file_name(run.params.get("dataset.path"))}
            | {tag: run.tags[tag] for tag in ("data.simulated", "data.fingerprint", "fewlabel.code")}
            | {name: value for name, value in sorted(run.metrics.items()) if not name.startswith(("fold_", "round_"))}
            for run in self.runs["run"]
        ]
        return pd.DataFrame(lines)


def shareable_name(run: Run) -> str:
    """Version 0.1 could name a run with the whole path of its file."""
    path = run.params.get("dataset.path")
    return run.name.replace(f"dataset.path={path}", f"dataset.path={file_name(path)}")


def _in_brackets(settings: dict[str, str]) -> str:
    pairs = [f"{key.partition('.')[2]}={value}" for key, value in settings.items()]
    return f" [{', '.join(pairs)}]"


def _pool_seeds(seeds: pd.DataFrame) -> dict[str, object]:
    """The fields of a `Result`, from runs that differ only in their seed."""
    first, runs = seeds.iloc[0], seeds["run"]
    result = {name: first[name] for name in (*RESULT_KEY, "dataset", "is_control", "details", "run")}
    result["setup"] = " ".join(first[part] for part in SETUP if first[part] != "none")
    result["n_folds"] = int(first["run"].metrics["folds"])
    all_folds = sum(run.metrics["folds"] for run in runs)
    constant_folds = sum(run.metrics["constant_folds"] for run in runs)
    result["constant"] = constant_folds > all_folds / 2
    result["folds"] = _fold_scores(seeds, "folds")
    result["control_folds"] = _fold_scores(seeds, "control_folds")
    for metric, by_seed in result["folds"].items():
        values = np.concatenate(list(by_seed.values()))
        values = values[~np.isnan(values)]
        result[metric] = values.mean() if len(values) else np.nan
        result[f"{metric}_std"] = values.std(ddof=1) if len(values) > 1 else np.nan
    for gap in ("pooled_dp_diff", "pooled_eo_diff"):
        result[gap] = np.mean([run.metrics.get(gap, np.nan) for run in runs])
    return result


def _fold_scores(seeds: pd.DataFrame, part: str) -> dict[str, BySeed]:
    """The scores under `part` in the runs' details, by metric and then by seed."""
    stored = {seed: details[part] for seed, details in zip(seeds["seed"], seeds["details"])}
    metrics = seeds["details"].iloc[0][part]
    return {metric: {seed: np.array(own[metric], float) for seed, own in stored.items()} for metric in metrics}
