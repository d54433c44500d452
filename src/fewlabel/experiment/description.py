"""What MLflow's UI shows at the top of a run's page, in Markdown."""

from typing import Any

import pandas as pd

from fewlabel.evaluation.names import TITLES
from fewlabel.experiment.card import as_block, as_markdown

_SHOWN = ["accuracy", "f1_macro", "roc_auc", "pr_auc"]
_RATES = {
    "selection_rate": "are predicted to be {positive}",
    "tpr": "are found, of those who are {positive},",
    "fpr": "are wrongly flagged",
}
_FILES = {
    "config.yaml": "its settings",
    "details.json": "all that the report reads",
    "confusion_matrix.csv": "true against predicted classes",
    "groups.csv": "scores by group",
    "importance.csv": "which columns matter",
    "reliability.svg": "scores against what happened",
    "generator/tvae.npz": "the fitted generator",
}


def run_description(details: dict[str, Any], files: list[str], *, simulated: bool) -> str:
    folds = pd.DataFrame(details["folds"])[_SHOWN]
    table = folds.rename(index=lambda number: f"Fold {number + 1}")[:20]
    table.loc["Mean"] = folds.mean()
    for title, part in (("Same method, no pool", "no_pool_folds"), ("Plain classifier", "control_folds")):
        if details[part]:
            table.loc[title] = pd.DataFrame(details[part])[_SHOWN].mean()
    parts = ["**SIMULATED data: it says nothing about real students.**"] if simulated else []
    parts += [as_markdown(details["tested"][0]), as_block(table.rename(columns=TITLES)), as_markdown(_gaps(details))]
    parts.append("Under Artifacts: " + "; ".join(f"`{name}`, {_FILES[name]}" for name in files if name in _FILES) + ".")
    return "\n\n".join(filter(None, parts))


def _gaps(details: dict[str, Any]) -> str:
    sentences = [details.get("gap_note", "")]
    for rate, gap in details.get("signed_gaps", {}).items():
        what = _RATES[rate].format(positive=f"'{details['positive']}'")
        more = "more" if gap["difference"] >= 0 else "less"
        first, second = gap["groups"]
        doubt = ", which may be chance" if gap["low"] <= 0 <= gap["high"] else ""
        sentences.append(
            f"Students in '{first}' {what} {100 * abs(gap['difference']):.0f} points {more} often "
            f"than in '{second}'{doubt}."
        )
    return " ".join(filter(None, sentences))
