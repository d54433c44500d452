"""The model card of a registered model, in Markdown."""

import re
import textwrap
from typing import Any

import pandas as pd

from fewlabel.evaluation.names import TITLES
from fewlabel.experiment.run_config import shareable_name
from fewlabel.tracking.choice import Comparison
from fewlabel.tracking.runs import Run

_MOST_FEATURES = 50  # that the card names


def as_markdown(value: object) -> str:
    """Users' names stay text, and become neither markup nor links."""
    return re.sub(r"([\\`*\[\]<>|&!#]|(?<!\w)_|_(?!\w))", r"\\\1", str(value))


def as_block(table: pd.DataFrame) -> str:
    """As preformatted text, since MLflow draws a Markdown table with no space between its cells."""
    return textwrap.indent(table.to_string(float_format="{:.3f}".format, na_rep="-"), "    ")


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _with_interval(values: list[float]) -> str:
    return "{} ({} to {})".format(*map(_number, values))


def model_card(name: str, run: Run, details: dict[str, Any], comparison: Comparison | None = None) -> str:
    parts = [f"# Model card: {as_markdown(name)}"]
    if run.simulated:
        parts.append("**Trained on SIMULATED data. It says nothing about real students.**")
    parts += [
        f"Ranks rows by '{as_markdown(details['positive'])}'."
        f" Recipe: {as_markdown(shareable_name(run.name, run.params))}.",
        "## Data",
        _data(run, details),
        "## Scores",
        _scores(run, details),
        as_markdown(" ".join(details.get("tested", []))),
        _choice(comparison) if comparison else "",
        "## Limits",
        "\n".join(f"- {as_markdown(limit)}" for limit in _limits(run, details)),
        "## Groups",
        _groups(details["groups"]),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _data(run: Run, details: dict[str, Any]) -> str:
    labels = ", ".join(
        f"{as_markdown(name)} {count}" for name, count in zip(details["classes"], details["labels_used"])
    )
    features = as_markdown(", ".join(details["features"][:_MOST_FEATURES]))
    if len(details["features"]) > _MOST_FEATURES:
        features += " and more"
    left_out = "; ".join(f"{name} ({why})" for name, why in list(details["left_out"].items())[:_MOST_FEATURES])
    credit = as_markdown(run.tags.get("data.credit", ""))
    return (
        f"- {details['rows']:,} rows, fingerprint {run.tags['data.fingerprint']}. {credit}\n"
        f"- Labels used: {sum(details['labels_used'])} ({labels}).\n"
        f"- Features: {features}.\n"
        f"- Left out: {as_markdown(left_out or 'nothing')}."
    )


def _scores(run: Run, details: dict[str, Any]) -> str:
    control = run.params["classifier"] if run.params["classifier"] != "none" else "rf"
    by_cohort = run.params.get("dataset.cohort", "None") != "None"
    tested = "the last cohort" if by_cohort else f"{run.metrics['folds']:.0f} folds"
    parts = {
        "This model": "intervals",
        "Same method, no pool": "no_pool_intervals",
        f"Plain classifier ({control})": "control_intervals",
    }
    rows = {
        title: {TITLES[score]: _with_interval(ends) for score, ends in details[part].items()}
        for title, part in parts.items()
        if part in details
    }
    heading = f"On labelled rows that the model had not seen ({tested}), pooled, with 95% intervals."
    return f"{heading}\n\n{as_block(pd.DataFrame(rows).T)}"


def _choice(comparison: Comparison) -> str:
    rule = comparison.metric + "".join(f", with {key} at most {value:g}" for key, value in comparison.limits.items())
    if len(comparison.runs) == 1:
        return f"Chosen from 1 run by {rule}."
    return f"Chosen from {len(comparison.runs)} runs by {rule}. The best of several is a little optimistic."


def _limits(run: Run, details: dict[str, Any]) -> list[str]:
    limits = [
        "The score is calibrated, so it may be read as a probability."
        if details["calibrated"]
        else "The score ranks rows. It was not shown to be calibrated, so it is not a probability.",
        "The scores hold for rows like the labelled ones. Another course or year may differ.",
        "Reasons say what moved the score, not what causes the outcome. Offer help with it; do not deny anything.",
        *details["cautions"],
    ]
    for column, n_rows in details.get("rows_without_group", {}).items():
        if n_rows:
            limits.append(f"Rows that have no group in {column}, and are not in its audit: {n_rows:,}.")
    if run.params["fairness"] != "none":
        limits.append(
            f"The group ({run.params['dataset.sensitive']}) is used at prediction time: each has its own threshold, "
            f"for {run.params['fairness']}. An unseen group gets the shared one."
        )
    return limits + [run.tags[tag] for tag in ("method.known_fault", "fairness.note") if tag in run.tags]


def _groups(groups: list[dict[str, Any]]) -> str:
    if not groups:
        return "None was audited: there is no sensitive column, or no group has 10 labelled rows."
    titles = {"rows": "Rows", "f1_macro": "Macro F1", "selection_rate": "Selected", "tpr": "TPR", "fpr": "FPR"}
    table = pd.DataFrame(groups, [f"{group['column']}: {group['group']}" for group in groups])
    return as_block(table[list(titles)].rename(columns=titles))
