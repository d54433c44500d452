"""The report's opening sentences."""

import pandas as pd

from fewlabel.evaluation.statistics import Ranking
from fewlabel.report.effects import effects, leaders
from fewlabel.report.study import Study

_MOST_NAMED = 6


def findings(study: Study, ranked: tuple[Ranking, int] | None) -> list[str]:
    found = []
    if simulated := sorted({data for data in study.cells["dataset"] if data.endswith("(simulated)")}):
        found.append(f"Simulated data, which says nothing about real students: {', '.join(simulated)}.")
    for line in leaders(study).head(_MOST_NAMED).itertuples():
        left_out = f" Set-ups that lack some of its ratios or seeds are left out: {line.left_out}."
        found.append(_leader(line) + left_out * (line.left_out > 0))
    found += _effect(study, "unlabelled", "the same classifier on the labels alone")
    found += _effect(study, "synthetic", "the same runs without them")
    if ranked:
        ranking, blocks = ranked
        first = " and ".join(ranking.ranks.index[ranking.ranks == ranking.ranks.min()])
        found.append(
            f"Over the {blocks} datasets the methods rank differently (Friedman p = {ranking.p:.3f}), led by {first}."
            if ranking.p < 0.05
            else f"Over the {blocks} datasets the data cannot tell the methods apart (Friedman p = {ranking.p:.2f})."
        )
    if constant := int(study.cells["constant"].sum()):
        found.append(
            f"{constant} of {len(study.cells)} results predict one class in most folds, and win no fairness table."
        )
    if study.cells["data"].nunique() > study.cells["dataset"].nunique():
        found.append("Some datasets come in several versions or protocols. Each is named in brackets, and kept apart.")
    if (versions := len({run.tags["fewlabel.code"] for run in study.runs["run"]})) > 1:
        found.append(f"The runs come from {versions} versions of the code: see fewlabel.code in runs.csv.")
    return found


def _leader(line: pd.Series) -> str:
    names = " and ".join(line.best[:3]) + " and others" * (len(line.best) > 3)
    if not line.others:
        return f"On {line.data}, {names} has a mean macro F1 of {line.score:.3f}."
    verb = "tie for" if len(line.best) > 1 else "has"
    start = f"On {line.data}, {names} {verb} the highest mean macro F1, {line.score:.3f}"
    if line.beaten == line.others:
        return f"{start}, clearly above every other set-up."
    if line.beaten == 0:
        return f"{start}, but the data cannot tell the {line.others + 1} set-ups apart."
    return (
        f"{start}. It clearly beats {line.beaten} of the {line.others} others; the data cannot tell it from the rest."
    )


def _effect(study: Study, question: str, baseline: str) -> list[str]:
    by = ["data", "generator"] if question == "synthetic" else ["data"]
    found, by_method = effects(study, question, by), effects(study, question, [*by, "method"])
    answers = {"higher": "yes", "lower": "no, they did harm", "cannot tell": "the data cannot tell"}
    parts, exceptions = [], []
    for line in found.head(_MOST_NAMED).itertuples():
        key = [getattr(line, name) for name in by]
        where, own = " with ".join(key), by_method[(by_method[by] == key).all(axis=1)]
        interval = "" if pd.isna(line.low) else f", 95% interval {line.low:+.3f} to {line.high:+.3f}"
        parts.append(f"on {where}, {answers[line.verdict]} ({line.mean:+.3f}{interval})")
        # A mean over methods must not hide those that clearly went another way.
        exceptions += [
            f"On {where} they clearly {verb} {', '.join(methods)}."
            for verdict, verb in (("higher", "helped"), ("lower", "harmed"))
            if verdict != line.verdict and len(methods := own["method"][own["verdict"] == verdict])
        ]
    opening = f"Did {question} rows help? In macro F1 over {baseline}, averaged over the methods:"
    return [" ".join([opening, f"{'; '.join(parts)}.", *exceptions])] if parts else []
