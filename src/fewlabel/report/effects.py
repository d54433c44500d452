"""The study's questions, answered by paired differences over folds."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.evaluation.statistics import SIGNIFICANCE, Ranking, corrected_t, friedman, holm
from fewlabel.report.study import CONTROL, BySeed, Result, Study

METRIC = "f1_macro"
# Equal scores can differ in their last digits when they were summed in another order. These keep them a tie.
_TIE_WITHIN = 1e-9
_TIE_DIGITS = 10

Question: TypeAlias = Literal["unlabelled", "synthetic"]  # the rows whose effect is asked for


class Pair(NamedTuple):
    result: Result
    differences: BySeed  # its scores less those of what it is compared with


class Leader(NamedTuple):
    data: str
    best: list[str]  # the set-up with the highest mean, and those that tie with it
    score: float
    others: int  # the set-ups that it was compared with
    beaten: int  # those of them that it clearly beats
    left_out: int  # the set-ups that lack some of its ratios or seeds


class MethodRanks(NamedTuple):
    ranking: Ranking
    n_datasets: int


def _minus(ours: BySeed, theirs: BySeed) -> BySeed:
    return {seed: values - theirs[seed] for seed, values in ours.items() if seed in theirs}


def _uses_unlabelled_rows(result: Result) -> bool:
    """Group thresholds rule a result out too, since their effect would pass for that of the rows."""
    params, details = result.run.params, result.details
    has_unlabelled_rows = sum(details["labels_used"]) < details["rows"]
    return params["method"] != CONTROL and params["fairness"] == "none" and has_unlabelled_rows


def _unlabelled_pairs(study: Study, metric: str) -> Iterator[Pair]:
    """Each method against its own classifier on the same labels. Synthetic rows count only if it has no other run."""
    results = study.results.loc[[_uses_unlabelled_rows(result) for result in study.results.itertuples()]]
    for _, variants in results.groupby(["data", "ratio", "method", "classifier"], sort=False):
        without_generator = variants[variants["generator"] == "none"]
        compared = variants if without_generator.empty else without_generator
        for result in compared.itertuples():
            yield Pair(result, _minus(result.folds[metric], result.control_folds[metric]))


def _synthetic_pairs(study: Study, metric: str) -> Iterator[Pair]:
    """Each run with a generator against the same run without."""

    def key(result: Result) -> tuple[str, float, str, str]:
        return result.data, result.ratio, result.method, result.classifier

    results = [result for result in study.results.itertuples() if metric in result.folds]
    without_generator = {key(result): result for result in results if result.generator == "none"}
    for result in results:
        baseline = without_generator.get(key(result))
        if baseline is None or result.generator == "none":
            continue
        differences = _minus(result.folds[metric], baseline.folds[metric])
        if differences:  # they have a seed in common
            yield Pair(result, differences)


def _mean_by_fold(pairs: list[Pair]) -> Array:
    """The pairs' mean difference in each fold, one seed after another."""
    means = []
    for seed in sorted({seed for pair in pairs for seed in pair.differences}):
        differences = [pair.differences[seed] for pair in pairs if seed in pair.differences]
        means.append(np.nanmean(differences, axis=0))
    return np.concatenate(means)


def effects(study: Study, question: Question, by: list[str], metric: str = METRIC) -> pd.DataFrame:
    """The effect of "unlabelled" or "synthetic" rows, for each combination of `by`, which starts with `data`.

    The pairs of one combination share their test folds, so they are averaged fold by fold and tested once.
    """
    find_pairs = _unlabelled_pairs if question == "unlabelled" else _synthetic_pairs
    grouped: dict[tuple[object, ...], list[Pair]] = {}
    for pair in find_pairs(study, metric):
        key = tuple(getattr(pair.result, name) for name in by)
        grouped.setdefault(key, []).append(pair)
    lines = []
    for key, pairs in grouped.items():
        test = corrected_t(_mean_by_fold(pairs), pairs[0].result.n_folds)
        lines.append(dict(zip(by, key)) | {"pairs": len(pairs)} | test._asdict())
    found = pd.DataFrame(lines, columns=[*by, "pairs", "mean", "low", "high", "p"])
    found["p_holm"] = holm(found["p"].to_numpy(float))
    direction = np.where(found["mean"] > 0, "higher", "lower")
    found["verdict"] = np.where(found["p_holm"] < SIGNIFICANCE, direction, "cannot tell")
    return found


def leaders(study: Study) -> list[Leader]:
    """For each dataset: the best set-up over its ratios, and how many others cannot be told from it."""
    return [_leader(data, results) for data, results in study.competitors.groupby("data", sort=False)]


def _leader(data: str, results: pd.DataFrame) -> Leader:
    scores = _comparable_scores(results)
    means = {setup: folds.mean() for setup, folds in scores.items()}
    best, *others = sorted(means, key=lambda setup: -means[setup])
    tied = [other for other in others if abs(means[other] - means[best]) < _TIE_WITHIN]
    n_folds = results["n_folds"].iloc[0]
    p = np.array([corrected_t(scores[best] - scores[other], n_folds).p for other in others])
    # The leader was picked from all pairs of set-ups, so all pairs count towards Bonferroni's correction.
    n_pairs = len(scores) * len(others) / 2
    beaten = int((p * n_pairs < SIGNIFICANCE).sum())
    left_out = results["setup"].nunique() - len(scores)
    return Leader(data, [best, *tied], means[best], len(others), beaten, left_out)


def _comparable_scores(results: pd.DataFrame) -> dict[str, Array]:
    """By set-up, each fold's mean over the ratios. Only for those that ran on the most ratios and seeds, alike."""
    by_setup: dict[str, dict[tuple[float, int], Array]] = {}
    for result in results.itertuples():
        for seed, folds in result.folds[METRIC].items():
            by_setup.setdefault(result.setup, {})[result.ratio, seed] = folds
    required = max((sorted(splits) for splits in by_setup.values()), key=len)
    seeds = sorted({seed for _, seed in required})
    ratios_of = {seed: [ratio for ratio, own_seed in required if own_seed == seed] for seed in seeds}
    scores = {}
    for setup, splits in by_setup.items():
        if set(required) <= set(splits):
            by_seed = [np.mean([splits[ratio, seed] for ratio in ratios_of[seed]], axis=0) for seed in seeds]
            scores[setup] = np.concatenate(by_seed)
    return scores


def rank_methods(study: Study) -> MethodRanks | None:
    """Methods ranked over datasets. None without three methods on two datasets.

    A dataset is one block however many ratios, versions or classifiers it has, since they share its rows.
    """
    results = study.competitors
    wide = results.pivot_table(METRIC, ["dataset", "data", "ratio", "generator", "classifier"], "method", sort=False)
    if wide.dropna().empty:  # methods with base learners of their own, as in the MOOC paper
        wide = results.pivot_table(METRIC, ["dataset", "data", "ratio"], "method", sort=False)
    scores = wide.dropna().groupby("dataset").mean().round(_TIE_DIGITS)
    n_datasets, n_methods = scores.shape
    if n_datasets < 2 or n_methods < 3:
        return None
    return MethodRanks(friedman(scores), n_datasets)
