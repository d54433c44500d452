"""An experiment's runs, arranged so that only what is comparable meets."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import unknown
from fewlabel.evaluation.names import TITLES, lower_is_better
from fewlabel.experiment.run_config import file_name, shareable_name
from fewlabel.tracking.runs import Run

CONTROL = "supervised"
SETUP = ["method", "classifier", "generator"]
RESULT_KEY = ["data", "ratio", *SETUP]  # runs that agree in these differ only in their seed
_NOT_SETTINGS = (
    "_target_",
    "method.name",
    "dataset.path",
    "dataset.encoding",
    "dataset.credit",
    "dataset.source",
    "labels.count",
    "labels.per_class",
)
_FINGERPRINT_CHARACTERS = 6  # enough to tell a study's versions of one dataset apart
_POOLED_GAPS = ("pooled_dp_diff", "pooled_eo_diff", "pooled_eo_diff_mean")

type Details = dict[str, Any]  # a run's details.json
type BySeed = dict[int, Array]  # for each seed, one value a fold


class Result(Protocol):
    """A line of `Study.results`: one set-up on one dataset at one ratio, with its seeds pooled.

    The line also has each metric's mean over the folds under the metric's name, and its deviation as `NAME_std`.
    """

    data: str
    ratio: float  # or the number of labels, where `data` says so
    method: str
    classifier: str
    generator: str
    setup: str  # those three, as one name
    is_control: bool
    other_seeds: bool  # it lacks the seeds of the others on its data and ratio
    constant: bool  # most folds predicted one class
    n_folds: int
    folds: dict[str, BySeed]  # by metric
    control_folds: dict[str, BySeed]  # the same for the plain classifier
    no_pool_folds: dict[str, BySeed]  # and for the same method on the labels alone
    run: Run  # the first seed's
    details: Details  # the first seed's


class Study:
    """`runs` has a line for each run, and `results` a line for each `Result`.

    `data` names a table and a protocol: two versions of one dataset, or two numbers of folds, get two names.
    Likewise a method, classifier or generator is named with whatever settings tell it from its namesakes.
    """

    def __init__(self, name: str, runs: list[Run], details: list[Details], metric: str = "f1_macro") -> None:
        # The mean of the folds' gaps is mostly noise.
        self.metric = metric = f"pooled_{metric}" if f"pooled_{metric}" in _POOLED_GAPS else metric
        if not any(metric in run.metrics or metric in own["folds"] for run, own in zip(runs, details)):
            raise unknown("metric", metric, sorted({name for run in runs for name in run.score_names}))
        self.title = TITLES.get(metric, metric)
        self.sign = -1 if any(lower_is_better(metric, run.params) for run in runs) else 1
        self.name = name
        self.n_stored = len(runs)
        own_code = [
            {tag: run.tags[tag] for tag in run.tags if tag.endswith(".code") and tag != "fewlabel.code"} for run in runs
        ]
        self.params = params = pd.DataFrame([run.params | code for run, code in zip(runs, own_code)])

        frame = pd.DataFrame({"run": runs, "details": details})
        frame["dataset"] = params["dataset.name"] + [" (simulated)" if run.simulated else "" for run in runs]
        frame["protocol"] = [run.protocol for run in runs]
        own_metric = (f"metrics.{metric}.", "metrics.code") if f"metrics.{metric}._target_" in params else ()
        frame["data"] = self._with_settings(frame["dataset"], ("dataset.", "cv.", "labels.", *own_metric))
        frame["data"] += ["" if run.budget_kind == "ratio" else f", by {run.budget_kind}" for run in runs]
        frame["source"] = [_source(run) for run in runs]
        frame["is_holdout"] = ["tune.role" in run.tags for run in runs]
        # Equal settings can still mean other rows, as when a file was edited.
        ambiguous = frame.groupby("data")["protocol"].transform("nunique") > 1
        fingerprints = [protocol[0][:_FINGERPRINT_CHARACTERS] for protocol in frame["protocol"][ambiguous]]
        frame.loc[ambiguous, "data"] += [f" [{fingerprint}]" for fingerprint in fingerprints]
        frame["ratio"] = [run.budget for run in runs]
        frame["seed"] = params["seed"].astype(int)
        for group in (*SETUP, "fairness"):
            frame[group] = self._with_settings(params[group], (f"{group}.",))
        frame["is_control"] = (params["method"] == CONTROL) & (params["fairness"] == "none")
        frame["method"] += np.where(params["fairness"] == "none", "", " + " + frame["fairness"])

        latest = frame.drop_duplicates([*RESULT_KEY, "seed"], keep="last")
        self.all_runs = frame[frame.index.isin(latest.index) | frame["is_holdout"]]
        self.runs = pd.concat(
            map(_on_the_same_seeds, (own for _, own in latest.groupby(["data", "ratio"])))
        ).sort_index()
        self.n_extra_seeds = len(latest) - len(self.runs)
        results = [_pool_seeds(seeds, metric) for _, seeds in self.runs.groupby(RESULT_KEY, sort=False)]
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
    def words(self) -> str:
        """The metric's title, within a sentence."""
        return self.title if self.title[:2].isupper() else self.title[0].lower() + self.title[1:]

    @property
    def competitors(self) -> pd.DataFrame:
        """The results that are not controls; all of them if there are no others."""
        others = self.results[~self.results["is_control"]]
        return self.results if others.empty else others

    def table_of_runs(self) -> pd.DataFrame:
        """A line for each run, with its settings and metrics: the report's runs.csv."""
        lines = [
            {"run_id": run.id, "run_name": shareable_name(run.name, run.params), **run.params}
            | {"dataset.path": file_name(run.params.get("dataset.path"))}
            | {tag: run.tags[tag] for tag in ("data.simulated", "data.fingerprint", "fewlabel.code")}
            | {name: value for name, value in sorted(run.metrics.items()) if not name.startswith(("fold_", "round_"))}
            for run in self.all_runs["run"]
        ]
        return pd.DataFrame(lines)


def _source(run: Run) -> tuple[str, ...]:
    """Equal for datasets that share their students."""
    settings = {key: value for key, value in run.params.items() if value != "None"}
    if "dataset.module" in settings:
        return "oulad", settings["dataset.module"].upper(), settings["dataset.presentation"].upper()
    if "dataset.path" in settings:
        return settings["dataset.name"], file_name(settings["dataset.path"])
    if settings["dataset.name"] in ("student_por", "student_mat"):
        return ("student_por",)
    return (settings.get("dataset.simulation", settings["dataset.name"]),)


def _on_the_same_seeds(runs: pd.DataFrame) -> pd.DataFrame:
    """Of one dataset and ratio. Seeds differ in luck, so only those that most set-ups share are kept."""
    setups = runs[SETUP].agg(tuple, axis=1)
    seeds_of = runs["seed"].groupby(setups.to_numpy()).agg(frozenset).to_dict()
    seed = runs["seed"].mode()[0]
    shared = frozenset.intersection(*(own for own in seeds_of.values() if seed in own))
    other_seeds = np.array([seed not in seeds_of[setup] for setup in setups])
    return runs.assign(other_seeds=other_seeds)[other_seeds | runs["seed"].isin(shared)]


def _in_brackets(settings: dict[str, str]) -> str:
    pairs = [f"{key.partition('.')[2]}={value}" for key, value in settings.items()]
    return f" [{', '.join(pairs)}]"


def _pool_seeds(seeds: pd.DataFrame, chosen_metric: str) -> dict[str, object]:
    """The fields of a `Result`, from runs that differ only in their seed."""
    first, runs = seeds.iloc[0], seeds["run"]
    result = {
        name: first[name]
        for name in (*RESULT_KEY, "dataset", "source", "is_control", "is_holdout", "other_seeds", "details", "run")
    }
    result["setup"] = " ".join(first[part] for part in SETUP if first[part] != "none")
    result["n_folds"] = int(first["run"].metrics["folds"])
    all_folds = sum(run.metrics["folds"] for run in runs)
    constant_folds = sum(run.metrics["constant_folds"] for run in runs)
    result["constant"] = constant_folds > all_folds / 2
    for part in ("folds", "control_folds", "no_pool_folds"):
        result[part] = _fold_scores(seeds, part)
    for metric in {*_POOLED_GAPS, chosen_metric} - result["folds"].keys():
        if by_seed := {
            seed: np.array([run.metrics[metric]]) for seed, run in zip(seeds["seed"], runs) if metric in run.metrics
        }:
            result["folds"][metric] = by_seed
    result |= dict.fromkeys([*_POOLED_GAPS, chosen_metric], np.nan)
    for metric, by_seed in result["folds"].items():
        # One test set has one score a seed, whatever stands in for its folds.
        values = pd.Series(
            np.concatenate([[pd.Series(own).mean()] if result["n_folds"] == 1 else own for own in by_seed.values()])
        )
        result[metric], result[f"{metric}_std"] = values.mean(), values.std()
    return result


def _fold_scores(seeds: pd.DataFrame, part: str) -> dict[str, BySeed]:
    """The scores under `part` in the runs' details, by metric and then by seed."""
    by_metric: dict[str, BySeed] = {}
    for seed, details in zip(seeds["seed"], seeds["details"]):
        for metric, values in (details.get(part, {}) | details.get("jackknife", {}).get(part, {})).items():
            by_metric.setdefault(metric, {})[seed] = np.array(values, float)
    return by_metric
