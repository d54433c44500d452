"""What the console shows at the end of a sweep."""

import pandas as pd

from fewlabel import console
from fewlabel.errors import UserError
from fewlabel.experiment.sweep import Outcome

_COLUMNS = {
    "accuracy": "accuracy",
    "f1_macro": "F1 macro",
    "control_f1_macro": "labels only",
    "roc_auc": "AUC",
    "pooled_dp_diff": "DP gap",
    "pooled_eo_diff": "EO gap",
}
_MOST_LINES = 40


def show_results(outcome: Outcome) -> None:
    """Print the table, and raise if any run failed."""
    if outcome.runs:
        names = [cell.name() for cell, _ in outcome.runs]
        table = pd.DataFrame([run.metrics for _, run in outcome.runs], names).reindex(columns=list(_COLUMNS))
        if len(table) > _MOST_LINES:
            console.say(f"The best by macro F1 of each dataset and ratio, out of {len(table)} runs:")
            blocks = [(run.tags["data.fingerprint"], run.params["labeled_ratio"]) for _, run in outcome.runs]
            table = table.iloc[table.reset_index().groupby(pd.factorize(pd.Series(blocks))[0])["f1_macro"].idxmax()]
        console.say(
            table.dropna(axis=1, how="all").rename(columns=_COLUMNS).to_string(float_format="{:.3f}".format, na_rep="-")
        )
        if constant := sum(run.mostly_constant for _, run in outcome.runs):
            console.say(f"{constant} of these runs predict one class in most folds, so their gaps mean nothing.")
        for note in {run.tags["model.note"] for _, run in outcome.runs if "model.note" in run.tags}:
            console.say(f"A model was {note}.")
        console.say("Browse the runs with: fewlabel ui")
    if len(outcome.failures) == 1 and not outcome.runs:
        raise UserError(outcome.failures[0].cause)
    if outcome.failures:
        lines = "".join(f"\n  {failure.name}: {failure.cause}" for failure in outcome.failures)
        raise UserError(f"{len(outcome.failures)} of {len(outcome.failures) + len(outcome.runs)} runs failed:{lines}")
