"""The report's opening sentences."""

import pandas as pd

from fewlabel.evaluation.statistics import SIGNIFICANCE
from fewlabel.experiment.holdout import against_the_winner
from fewlabel.report.effects import BASELINES, Leader, MethodRanks, Question, effects, leaders, without_generators
from fewlabel.report.study import Study
from fewlabel.tracking.runs import PARENT_TAG

# The findings are a summary. The tables have the rest.
_MOST_DATASETS = 6
_MOST_TIED = 3
QUESTIONS = {
    "unlabelled": "Did unlabelled rows help?",
    "plain": "Are the methods better than a plain classifier?",
    "synthetic": "Did synthetic rows help?",
}
_ANSWERS = {"cannot tell": "the data cannot tell", "no change": "no, nothing changed"}


def findings(study: Study, ranks: MethodRanks | None) -> list[str]:
    found = []
    if simulated := sorted({name for name in study.results["dataset"] if name.endswith("(simulated)")}):
        found.append(f"Simulated data, which says nothing about real students: {', '.join(simulated)}.")
    for leader in leaders(study)[:_MOST_DATASETS]:
        sentence = _about_leader(study, leader)
        if leader.left_out:
            sentence += f" Set-ups that lack some of its ratios or seeds are left out: {leader.left_out}."
        found.append(sentence)
    found += _about_searches(study)
    for question in BASELINES:
        found += _about_effect(study, question)
    if ranks:
        found.append(_about_ranks(ranks))
    return found + _caveats(study)


def _about_leader(study: Study, leader: Leader) -> str:
    names = " and ".join(leader.best[:_MOST_TIED])
    if len(leader.best) > _MOST_TIED:
        names += " and others"
    if not leader.others:
        return f"On {leader.data}, {names} has a mean {study.words} of {leader.score:.3f}."
    verb = "tie for" if len(leader.best) > 1 else "has"
    best = "highest" if study.sign > 0 else "lowest"
    start = f"On {leader.data}, {names} {verb} the {best} mean {study.words}, {leader.score:.3f}"
    if leader.beaten is None:
        return f"{start}. That is one figure for all folds, so its lead was not tested."
    if leader.beaten == leader.others:
        return f"{start}, clearly ahead of every other set-up."
    if leader.beaten == 0:
        return f"{start}, but the data cannot tell the {leader.others + 1} set-ups apart."
    beaten = f"{leader.beaten} of the {leader.others} others"
    return f"{start}. It clearly beats {beaten}; the data cannot tell it from the rest."


def _about_searches(study: Study) -> list[str]:
    holdouts, sentences = study.all_runs[study.all_runs["is_holdout"]], []
    for _, arms in (
        holdouts.groupby([run.tags[PARENT_TAG] for run in holdouts["run"]], sort=False) if len(holdouts) else []
    ):
        by_role = {run.tags["tune.role"]: details for run, details in zip(arms["run"], arms["details"])}
        first = arms.iloc[0]
        where = f"On the held-out rows of {first['data']}, at ratio {first['ratio']:g} and seed {first['seed']}:"
        sentences.append(" ".join([where, *against_the_winner(by_role, study.metric)]))
    return sentences


def _about_effect(study: Study, question: Question) -> list[str]:
    """One paragraph, or none if the study has no runs to compare."""
    by = ["data", "generator"] if question == "synthetic" else ["data"]
    overall = effects(study, question, by)
    if overall.empty:
        return []
    better, worse = ("higher", "lower")[:: study.sign]
    is_plain = question == "plain"
    words = _ANSWERS | {better: "yes", worse: "no, they are worse" if is_plain else "no, they did harm"}
    verbs = (
        {better: "Clearly better:", worse: "Clearly worse:"}
        if is_plain
        else {better: "They clearly helped", worse: "They clearly harmed"}
    )
    by_method = effects(study, question, [*by, "method"])
    answers, exceptions = [], []
    for line in overall.head(_MOST_DATASETS).itertuples():
        key = [getattr(line, name) for name in by]
        where = " with ".join(key)
        if line.verdict == "not measured":
            answers.append(f"on {where}, not measured")
            continue
        interval = "" if pd.isna(line.low) else f", 95% interval {line.low:+.3f} to {line.high:+.3f}"
        answers.append(f"on {where}, {words[line.verdict]} ({line.mean:+.3f}{interval})")
        # A mean over methods must not hide those that clearly went another way, or were not measured.
        own = by_method[(by_method[by] == key).all(axis=1)]
        for verdict, verb in (verbs | {"not measured": "Not measured for"}).items():
            methods = own.loc[own["verdict"] == verdict, "method"]
            if verdict != line.verdict and not methods.empty:
                exceptions.append(f"{verb} {', '.join(methods)} on {where}.")
    if question == "unlabelled" and (without_generators(study.results)["generator"] != "none").any():
        exceptions.append("Where a method ran only with a generator, its synthetic rows count as unlabelled rows.")
    opening = f"{QUESTIONS[question]} In {study.words} over {BASELINES[question]}, averaged over the methods:"
    return [" ".join([opening, f"{'; '.join(answers)}.", *exceptions])]


def _about_ranks(ranks: MethodRanks) -> str:
    mean_ranks, p = ranks.ranking.ranks, ranks.ranking.p
    start = f"Over the {ranks.n_datasets} independent datasets"
    if p < SIGNIFICANCE:
        first = " and ".join(mean_ranks.index[mean_ranks == mean_ranks.min()])
        return f"{start} the methods rank differently (Friedman p = {p:.3f}), led by {first}."
    return f"{start} the data cannot tell the methods apart (Friedman p = {p:.2f})."


def _caveats(study: Study) -> list[str]:
    results, found = study.results, []
    for tag in ("data.cautions", "fairness.note"):
        notes = {(data, run.tags[tag]) for data, run in zip(study.runs["data"], study.runs["run"]) if tag in run.tags}
        found += [f"On {data}: {note}" for data, note in sorted(notes)]
    if n_constant := int(results["constant"].sum()):
        found.append(
            f"{n_constant} of {len(results)} results predict one class in most folds, and win no fairness table."
        )
    if results["data"].nunique() > results["dataset"].nunique():
        found.append("Some datasets come in several versions or protocols. Each is named in brackets, and kept apart.")
    if n_other := int(results["other_seeds"].sum()):
        found.append(f"Results that share no seed with the others, are marked ‡ and do not compete: {n_other}.")
    if study.n_extra_seeds:
        found.append(f"Runs that are left out, since other set-ups lack their seeds: {study.n_extra_seeds}.")
    versions = {run.tags["fewlabel.code"] for run in study.runs["run"]}
    if len(versions) > 1:
        found.append(f"The runs come from {len(versions)} versions of the code: see fewlabel.code in runs.csv.")
    return found
