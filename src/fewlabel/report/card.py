"""The model card of a registered model, in Markdown."""

import re
from typing import Any

from fewlabel.tracking.choice import Contest
from fewlabel.tracking.runs import Run


def _text(value: object) -> str:
    """Users' names stay text, and become neither markup nor links."""
    return re.sub(r"([\\`*\[\]<>|&!#]|(?<!\w)_|_(?!\w))", r"\\\1", str(value))


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _with_interval(values: list[float]) -> str:
    return "{} ({} to {})".format(*map(_number, values))


def model_card(name: str, run: Run, details: dict[str, Any], contest: Contest) -> str:
    params, positive = run.params, _text(details["positive"])
    labels = ", ".join(f"{_text(c)} {n}" for c, n in zip(details["classes"], details["labels_used"]))
    control = params["classifier"] if params["classifier"] != "none" else "rf"
    tested = "the last cohort" if params["dataset.cohort"] != "None" else f"{run.metrics['folds']:.0f} folds"
    limits = "".join(f", with {key} at most {value:g}" for key, value in contest.limits.items())
    lines = [
        f"# Model card: {_text(name)}",
        *["**Trained on SIMULATED data. It says nothing about real students.**"] * run.simulated,
        f"Ranks rows by '{positive}'. Recipe: {_text(run.name)}.",
        "## Data",
        f"- {details['rows']:,} rows, fingerprint {run.tags['data.fingerprint']}. "
        f"{_text(run.tags.get('data.credit', ''))}\n"
        f"- Labels used: {sum(details['labels_used'])} ({labels}).\n"
        f"- Features: {_text(', '.join(details['features'][:50]))}{' and more' * (len(details['features']) > 50)}.",
        "## Scores",
        f"On labelled rows that the model had not seen ({tested}), pooled, with 95% intervals.",
        f"| Score | This model | Labels-only control ({_text(control)}) |\n|---|---|---|\n"
        + "\n".join(
            f"| {score} | {_with_interval(values)} | {_with_interval(details['control_intervals'][score])} |"
            for score, values in details["intervals"].items()
        ),
        f"Chosen from {len(contest.runs)} run{'s' * (len(contest.runs) > 1)} by {contest.metric}{limits}."
        + " The best of several is a little optimistic." * (len(contest.runs) > 1),
        "## Limits",
        "\n".join(f"- {_text(limit)}" for limit in _limits(run, details)),
        "## Groups",
        _groups(details["groups"]),
    ]
    return "\n\n".join(lines) + "\n"


def _limits(run: Run, details: dict[str, Any]) -> list[str]:
    limits = [
        "The score is calibrated, so it may be read as a probability."
        if details["calibrated"]
        else "The score ranks rows. It was not shown to be calibrated, so it is not a probability.",
        "The scores hold for rows like the labelled ones. Another course or year may differ.",
        "Reasons say what moved the score, not what causes the outcome. Offer help with it; do not deny anything.",
        *details["cautions"],
    ]
    if run.params["fairness"] != "none":
        limits.append(
            f"The group ({run.params['dataset.sensitive']}) is used at prediction time: each has its own threshold, "
            f"for {run.params['fairness']}. An unseen group gets the shared one."
        )
    return limits + [run.tags[tag] for tag in ("method.known_fault",) if tag in run.tags]


def _groups(groups: list[dict[str, Any]]) -> str:
    if not groups:
        return "None was audited: there is no sensitive column, or no group has 10 labelled rows."
    rates = ("f1_macro", "selection_rate", "tpr", "fpr")
    lines = [
        f"| {_text(g['column'])}: {_text(g['group'])} | {g['rows']} | "
        f"{' | '.join(_number(g[rate]) for rate in rates)} |"
        for g in groups
    ]
    return "\n".join(["| Group | Rows | Macro F1 | Selected | TPR | FPR |", "|---|---|---|---|---|---|", *lines])
