"""The study's questions, answered by paired differences over folds."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from fewlabel.evaluation.statistics import SIGNIFICANCE, Difference, Ranking, corrected_t, friedman
from fewlabel.report.study import CONTROL, BySeed, Result, Study

# Equal scores can differ in their last digits when they were summed in another order. These keep them a tie.
_TIE_WITHIN = 1e-9
_TIE_DIGITS = 10

type Question = Literal["unlabelled", "plain", "synthetic"]
BASELINES: dict[Question, str] = {
    "unlabelled": "the same method on the labels alone",
    "plain": "the plain classifier on the labels alone",
    "synthetic": "the same runs without them",
}
PLAIN = "plain classifier"


class Pair(NamedTuple):
    result: Result
    differences: BySeed  # its scores less those of what it is compared with; empty if that was not measured


class Leader(NamedTuple):
    data: str
    best: list[str]  # the set-up with the best mean, and those that tie with it
    score: float
    others: int  # the set-ups that it was compared with
    beaten: int | None  # those of them that it clearly beats; None if the metric has no folds to test
    left_out: int  # the set-ups that lack some of its ratios or seeds


class MethodRanks(NamedTuple):
    ranking: Ranking
    n_datasets: int


def _minus(ours: BySeed, theirs: BySeed) -> BySeed:
    return {seed: values - theirs[seed] for seed, values in ours.items() if seed in theirs}


def _test(differences: BySeed, result: Result, n_tests: int) -> Difference:
    values = list(differences.values())
    if not values:
        return Difference(np.nan, np.nan, np.nan, np.nan)
    if len(values[0]) == 1:  # one figure for all folds together
        return Difference(float(np.mean(values)), np.nan, np.nan, np.nan)
    if result.n_folds == 1:  # the seeds share their test rows, so more of them are no more evidence
        return corrected_t(np.mean(values, axis=0), np.inf, n_tests)
    return corrected_t(np.concatenate(values), result.n_folds, n_tests)


def without_generators(results: pd.DataFrame) -> pd.DataFrame:
    """A method's runs with a generator count only where it has none without."""
    is_plain = results["generator"] == "none"
    has_plain = is_plain.groupby([results[key] for key in ("data", "ratio", "method", "classifier")]).transform("any")
    return results[is_plain | ~has_plain]


def _control_pairs(study: Study, question: Question, metric: str) -> Iterator[Pair]:
    for result in without_generators(study.results).itertuples():
        has_pool = sum(result.details["labels_used"]) < result.details["rows"]
        if question == "unlabelled":
            is_asked, theirs = has_pool, result.no_pool_folds
        else:  # group thresholds would pass for a part of the method
            is_asked, theirs = result.run.params["fairness"] == "none", result.control_folds
        if is_asked and result.run.params["method"] != CONTROL and metric in result.folds:
            yield Pair(result, _minus(result.folds[metric], theirs.get(metric, {})))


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


def _mean_by_fold(pairs: list[Pair]) -> BySeed:
    seeds = sorted({seed for pair in pairs for seed in pair.differences})
    by_seed = {seed: [pair.differences[seed] for pair in pairs if seed in pair.differences] for seed in seeds}
    return {seed: pd.DataFrame(differences).mean().to_numpy() for seed, differences in by_seed.items()}


def effects(study: Study, question: Question, by: list[str], metric: str | None = None) -> pd.DataFrame:
    """The change from the question's baseline, for each combination of `by`, which starts with `data`.

    The pairs of one combination share their test folds, so they are averaged fold by fold and tested once. The
    intervals, `p` and verdicts all allow for the number of lines.
    """
    metric = metric or study.metric
    found = _synthetic_pairs(study, metric) if question == "synthetic" else _control_pairs(study, question, metric)
    grouped: dict[tuple[object, ...], list[Pair]] = {}
    for pair in found:
        grouped.setdefault(tuple(getattr(pair.result, name) for name in by), []).append(pair)
    n_tests, lines = sum(any(pair.differences for pair in pairs) for pairs in grouped.values()), []
    for key, pairs in grouped.items():
        test = _test(_mean_by_fold(pairs), pairs[0].result, n_tests)
        n_pairs = sum(bool(pair.differences) for pair in pairs)
        lines.append(dict(zip(by, key)) | {"pairs": n_pairs} | test._asdict() | {"verdict": _verdict(test)})
    return pd.DataFrame(lines, columns=[*by, "pairs", "mean", "low", "high", "p", "verdict"])


def _verdict(test: Difference) -> str:
    if np.isnan(test.mean):
        return "not measured"
    if test.p < SIGNIFICANCE:
        return "higher" if test.mean > 0 else "lower"
    return "no change" if abs(test.low) < _TIE_WITHIN and abs(test.high) < _TIE_WITHIN else "cannot tell"


def leaders(study: Study) -> list[Leader]:
    """For each dataset: the best set-up over its ratios, and how many others cannot be told from it.

    The arms of a search do not compete, since that would be to choose on its held-out rows.
    """
    results = study.competitors.dropna(subset=study.metric)
    results = results[
        ~results["is_holdout"] & ~results["other_seeds"] & ~(results["constant"] & ("_diff" in study.metric))
    ]
    return [_leader(study, data, own) for data, own in results.groupby("data", sort=False)]


def _leader(study: Study, data: str, results: pd.DataFrame) -> Leader:
    scores = _comparable_scores(results, study.metric)
    means = {setup: np.nanmean(list(by_seed.values())) for setup, by_seed in scores.items()}
    best, *others = sorted(means, key=lambda setup: -study.sign * means[setup])
    tied = [other for other in others if abs(means[other] - means[best]) < _TIE_WITHIN]
    # The leader was picked from all pairs of set-ups, so all pairs count towards Bonferroni's correction.
    n_pairs, first = len(scores) * len(others) // 2, next(results.itertuples())
    beaten = sum(_test(_minus(scores[best], scores[other]), first, n_pairs).p < SIGNIFICANCE for other in others)
    is_tested = len(next(iter(scores[best].values()))) > 1
    left_out = results["setup"].nunique() - len(scores)
    return Leader(data, [best, *tied], float(means[best]), len(others), beaten if is_tested else None, left_out)


def _comparable_scores(results: pd.DataFrame, metric: str) -> dict[str, BySeed]:
    """By set-up, each fold's mean over the ratios. Only for those that ran on the most ratios and seeds, alike."""
    by_setup: dict[str, dict[tuple[float, int], np.ndarray]] = {}
    for result in results.itertuples():
        for seed, folds in result.folds[metric].items():
            by_setup.setdefault(result.setup, {})[result.ratio, seed] = folds
    required = max((sorted(splits) for splits in by_setup.values()), key=len)
    ratios_of = {seed: [ratio for ratio, own_seed in required if own_seed == seed] for _, seed in required}
    return {
        setup: {seed: np.mean([splits[ratio, seed] for ratio in ratios], axis=0) for seed, ratios in ratios_of.items()}
        for setup, splits in by_setup.items()
        if set(required) <= set(splits)
    }


def rank_methods(study: Study) -> MethodRanks | None:
    """The methods and the plain classifier, ranked over datasets. None without three of them on two datasets.

    Datasets that share their students are one block, as are all ratios, versions and classifiers of one.
    """
    results = study.competitors
    results = results[~results["other_seeds"] & ~results["is_holdout"] & ~results["is_control"]]
    plain = [np.nanmean([*folds.get(study.metric, {}).values()] or [np.nan]) for folds in results["control_folds"]]
    controls = results.assign(method=PLAIN, **{study.metric: plain})
    wide = pd.concat([results, controls]).pivot_table(
        study.metric, ["source", "data", "ratio", "generator", "classifier"], "method", sort=False
    )
    if wide.dropna().empty:  # methods with base learners of their own, as in the MOOC paper
        named = controls["classifier"][controls["classifier"] != "none"]
        controls = controls[controls["classifier"] == named.mode()[0]] if len(named) else controls
        wide = pd.concat([results, controls]).pivot_table(
            study.metric, ["source", "data", "ratio"], "method", sort=False
        )
    if wide.shape[1] < 3:
        return None
    scores = wide.dropna().groupby("source").mean().round(_TIE_DIGITS)
    return MethodRanks(friedman(study.sign * scores), len(scores)) if len(scores) > 1 else None
