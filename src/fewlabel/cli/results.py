"""What the console shows of a sweep."""

from contextlib import AbstractContextManager

from fewlabel.cli import console
from fewlabel.experiment.events import Advance, Listener, Outcome

_COLUMNS = {
    "accuracy": "accuracy",
    "f1_macro": "F1 macro",
    "no_pool_f1_macro": "no pool",
    "control_f1_macro": "plain classifier",
    "roc_auc": "AUC",
    "pooled_dp_diff": "DP gap",
    "pooled_eo_diff": "EO gap",
}
_MOST_LINES = 40


class Printer(Listener):
    def __init__(self, command: str) -> None:
        super().__init__(command)
        self.problems: list[str] = []

    def note(self, text: str) -> None:
        super().note(text)
        console.say(text)

    def progress(self, n_runs: int) -> AbstractContextManager[Advance]:
        return console.progress(n_runs)

    def finished(self, outcome: Outcome) -> None:
        if problem := outcome.problem():
            self.problems.append(problem)
        if not outcome.runs:
            return
        _show_scores(outcome)
        self.note_once(*outcome.verdicts)
        config, best = max(outcome.runs, key=lambda pair: pair[1].metrics.get("roc_auc", 0))
        if "tested.top" in best.tags:
            name = f"{config.name()}, which has the best AUC: " if len(outcome.runs) > 1 else ""
            console.say(name + best.tags["tested.top"])
        for config, run in outcome.runs[:_MOST_LINES]:
            weeks = {
                int(name.rpartition("_")[2]): auc
                for name, auc in run.metrics.items()
                if name.startswith("roc_auc_week_")
            }
            if len(weeks) > 1:
                console.say(
                    f"{config.name()}, AUC by week: " + ", ".join(f"{w}: {weeks[w]:.2f}" for w in sorted(weeks))
                )
        if constant := sum(run.mostly_constant and "pooled_dp_diff" in run.metrics for _, run in outcome.runs):
            console.say(f"{constant} of these runs predict one class in most folds, so their gaps mean nothing.")
        for note in {run.tags["fairness.note"] for _, run in outcome.runs if "fairness.note" in run.tags}:
            console.say(note)
        for note in {run.tags["model.note"] for _, run in outcome.runs if "model.note" in run.tags}:
            console.say(f"A model was {note}.")
        console.say("Browse the runs with: fewlabel ui")


def _show_scores(outcome: Outcome) -> None:
    import pandas as pd

    table = pd.DataFrame([run.metrics for _, run in outcome.runs]).filter(list(_COLUMNS))
    table["name"] = [config.name() for config, _ in outcome.runs]
    if len(table) > _MOST_LINES:
        console.say(f"The best by macro F1 of each dataset and ratio, out of {len(table)} runs:")
        blocks = [f"{run.tags['data.fingerprint']} {run.budget}" for _, run in outcome.runs]
        table = table.loc[table.groupby(blocks, sort=False)["f1_macro"].idxmax()]
    shown = table.set_index("name").rename_axis(None).rename(columns=_COLUMNS)
    console.say(shown.to_string(float_format="{:.3f}".format, na_rep="-"))
