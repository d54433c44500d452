"""The study's questions, answered by paired differences over folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.evaluation.statistics import Ranking, corrected_t, friedman, holm
from fewlabel.report.study import Study

METRIC = "f1_macro"
BySeed = dict[int, Array]


def _minus(ours: BySeed, theirs: BySeed) -> BySeed:
    return {seed: values - theirs[seed] for seed, values in ours.items() if seed in theirs}


def _unlabelled_pairs(study: Study, metric: str) -> Iterator[tuple[Any, BySeed]]:
    """Each method against its own classifier on the same labels. Synthetic rows count only if it has no other run."""
    cells = study.cells[
        [run.params["method"] != "supervised" and run.params["fairness"] == "none" for run in study.cells["run"]]
    ]
    with_unlabelled = cells.loc[[sum(details["labels_used"]) < details["rows"] for details in cells["details"]]]
    for _, variants in with_unlabelled.groupby(["data", "ratio", "method", "classifier"], sort=False):
        plain = variants[variants["generator"] == "none"]
        for cell in (plain if len(plain) else variants).itertuples():
            yield cell, _minus(cell.folds[metric], cell.control_folds[metric])


def _synthetic_pairs(study: Study, metric: str) -> Iterator[tuple[Any, BySeed]]:
    """Each run with a generator against the same run without."""
    cells = [cell for cell in study.cells.itertuples() if metric in cell.folds]
    plain = {(c.data, c.ratio, c.method, c.classifier): c for c in cells if c.generator == "none"}
    for cell in cells:
        twin = plain.get((cell.data, cell.ratio, cell.method, cell.classifier))
        if twin and cell.generator != "none" and (differences := _minus(cell.folds[metric], twin.folds[metric])):
            yield cell, differences


def effects(study: Study, question: str, by: list[str], metric: str = METRIC) -> pd.DataFrame:
    """The effect of "unlabelled" or "synthetic" rows, for each combination of `by`, which starts with `data`.

    The pairs of one combination share their test folds, so they are averaged fold by fold and tested once.
    """
    pairs = {"unlabelled": _unlabelled_pairs, "synthetic": _synthetic_pairs}[question](study, metric)
    grouped: dict[tuple[Any, ...], list[tuple[Any, BySeed]]] = {}
    for cell, differences in pairs:
        grouped.setdefault(tuple(getattr(cell, name) for name in by), []).append((cell, differences))
    lines = []
    for key, group in grouped.items():
        seeds = sorted({seed for _, differences in group for seed in differences})
        means = [np.nanmean([d[seed] for _, d in group if seed in d], axis=0) for seed in seeds]
        test = corrected_t(np.concatenate(means), group[0][0].n_folds)
        lines.append(dict(zip(by, key)) | {"pairs": len(group)} | test._asdict())
    found = pd.DataFrame(lines, columns=[*by, "pairs", "mean", "low", "high", "p"])
    found["p_holm"] = holm(found["p"].to_numpy(float))
    clear = found["p_holm"] < 0.05
    found["verdict"] = np.where(clear, np.where(found["mean"] > 0, "higher", "lower"), "cannot tell")
    return found


def leaders(study: Study) -> pd.DataFrame:
    """For each dataset: the best set-up over its ratios, and how many others cannot be told from it."""
    lines = []
    for data, cells in study.candidates.groupby("data", sort=False):
        folds: dict[str, dict[tuple[float, int], Array]] = {}
        for cell in cells.itertuples():
            folds.setdefault(cell.setup, {}).update({(cell.ratio, seed): v for seed, v in cell.folds[METRIC].items()})
        # Only the set-ups that ran on the most ratios and seeds, and on the same ones.
        shared = max((sorted(splits) for splits in folds.values()), key=len)
        seeds = sorted({seed for _, seed in shared})
        scores = {
            setup: np.concatenate([np.mean([splits[s] for s in shared if s[1] == seed], axis=0) for seed in seeds])
            for setup, splits in folds.items()
            if set(shared) <= set(splits)
        }
        best, *others = sorted(scores, key=lambda setup: -scores[setup].mean())
        p = np.array([corrected_t(scores[best] - scores[other], cells["n_folds"].iloc[0]).p for other in others])
        # The leader was picked from all pairs of set-ups, so all pairs count towards the correction.
        beaten = int((p * len(scores) * len(others) / 2 < 0.05).sum())
        level = [other for other in others if abs(scores[other].mean() - scores[best].mean()) < 1e-9]
        lines.append(
            {
                "data": data,
                "best": [best, *level],
                "score": scores[best].mean(),
                "others": len(others),
                "beaten": beaten,
                "left_out": len(folds) - len(scores),
            }
        )
    return pd.DataFrame(lines)


def ranking(study: Study) -> tuple[Ranking, int] | None:
    """Methods ranked over datasets, and the number of those. None without three methods on two datasets.

    A dataset is one block however many ratios, versions or classifiers it has, since they share its rows.
    """
    cells = study.candidates
    wide = cells.pivot_table(METRIC, ["dataset", "data", "ratio", "generator", "classifier"], "method", sort=False)
    if wide.dropna().empty:  # methods with base learners of their own, as in the MOOC paper
        wide = cells.pivot_table(METRIC, ["dataset", "data", "ratio"], "method", sort=False)
    scores = wide.dropna().groupby("dataset").mean().round(10)
    return (friedman(scores), len(scores)) if scores.shape[0] >= 2 and scores.shape[1] >= 3 else None
