"""An experiment's runs, arranged so that only what is comparable meets."""

from typing import Any

import numpy as np
import pandas as pd

from fewlabel.tracking.runs import Run

CONTROL = "supervised"
CELL = ["data", "ratio", "method", "classifier", "generator"]
_NOT_SETTINGS = ("_target_", "method.name", "dataset.path", "dataset.credit", "dataset.source")


class Study:
    """`runs` has a line for each run, and `cells` a line for each set-up, with its seeds pooled.

    `data` names a table and a protocol: two versions of one dataset, or two numbers of folds, get two names.
    Likewise a method, classifier or generator is named with whatever settings tell it from its namesakes.
    """

    def __init__(self, name: str, runs: list[Run], details: list[dict[str, Any]]) -> None:
        self.name, self.n_stored = name, len(runs)
        self.params = params = pd.DataFrame([run.params for run in runs])
        frame = pd.DataFrame({"run": runs, "details": details})
        frame["dataset"] = params["dataset.name"] + [" (simulated)" * run.simulated for run in runs]
        frame["protocol"] = [run.protocol for run in runs]
        frame["data"] = self._named(frame["dataset"], ("dataset.", "cv."))
        versions = frame.groupby("data")["protocol"].transform("nunique") > 1
        frame.loc[versions, "data"] += [f" [{protocol[0][:6]}]" for protocol in frame["protocol"][versions]]
        frame["ratio"], frame["seed"] = params["labeled_ratio"].astype(float), params["seed"].astype(int)
        for group in ("method", "classifier", "generator", "fairness"):
            frame[group] = self._named(params[group], (f"{group}.",))
        frame["is_control"] = (params["method"] == CONTROL) & (params["fairness"] == "none")
        frame["method"] += np.where(params["fairness"] == "none", "", " + " + frame["fairness"])
        self.runs = frame.drop_duplicates([*CELL, "seed"], keep="last")
        self.cells = pd.DataFrame([_cell(key, group) for key, group in self.runs.groupby(CELL, sort=False)])
        self.cells = self.cells.sort_values(["data", "ratio"], kind="stable", ignore_index=True)

    def _named(self, names: pd.Series, prefixes: tuple[str, ...]) -> pd.Series:
        keys = [key for key in self.params if key.startswith(prefixes) and not key.endswith(_NOT_SETTINGS)]
        named = names.copy()
        for _, settings in self.params[keys].groupby(names):
            differing = settings.loc[:, settings.nunique(dropna=False) > 1]
            if differing.shape[1]:
                texts = [
                    ", ".join(f"{k.partition('.')[2]}={v}" for k, v in row.items())
                    for row in differing.to_dict("records")
                ]
                named[settings.index] += [f" [{text}]" for text in texts]
        return named

    @property
    def candidates(self) -> pd.DataFrame:
        """The cells that are not controls; all of them if there are no others."""
        others = self.cells[~self.cells["is_control"]]
        return others if len(others) else self.cells

    def table_of_runs(self) -> pd.DataFrame:
        lines = [
            {"run_id": run.id, "run_name": run.name, **run.params}
            | {tag: run.tags[tag] for tag in ("data.simulated", "data.fingerprint", "fewlabel.code")}
            | {name: value for name, value in sorted(run.metrics.items()) if not name.startswith(("fold_", "round_"))}
            for run in self.runs["run"]
        ]
        return pd.DataFrame(lines)


def _cell(key: tuple[Any, ...], runs: pd.DataFrame) -> dict[str, Any]:
    first = runs.iloc[0]
    cell = dict(zip(CELL, key)) | {name: first[name] for name in ("dataset", "is_control", "details", "run")}
    cell["setup"] = " ".join(part for part in key[2:] if part != "none")
    cell["n_folds"] = int(first["run"].metrics["folds"])
    cell["constant"] = 2 * sum(r.metrics["constant_folds"] for r in runs["run"]) > sum(
        r.metrics["folds"] for r in runs["run"]
    )
    for part in ("folds", "control_folds"):  # by metric, then by seed
        by_seed = {seed: details[part] for seed, details in zip(runs["seed"], runs["details"])}
        cell[part] = {m: {seed: np.array(v[m], float) for seed, v in by_seed.items()} for m in first["details"][part]}
    for metric, by_seed in cell["folds"].items():
        values = np.concatenate(list(by_seed.values()))
        values = values[~np.isnan(values)]
        cell[metric] = values.mean() if len(values) else np.nan
        cell[f"{metric}_std"] = values.std(ddof=1) if len(values) > 1 else np.nan
    for gap in ("pooled_dp_diff", "pooled_eo_diff"):
        cell[gap] = np.mean([run.metrics.get(gap, np.nan) for run in runs["run"]])
    return cell
