"""Which run deserves to be a champion."""

from collections import Counter
from dataclasses import dataclass

from fewlabel.errors import UserError, unknown
from fewlabel.evaluation.scores import lower_is_better
from fewlabel.tracking.runs import KIND_TAG, MODEL_TAG, Run


def _ratio(run: Run) -> float:
    return float(run.params["labeled_ratio"])


@dataclass
class Comparison:
    """The runs of one dataset that can be compared, and the rule that ranks them."""

    runs: list[Run]
    metric: str
    limits: dict[str, float]

    @classmethod
    def among(cls, runs: list[Run], metric: str | None, limits: dict[str, float], ratio: float | None) -> "Comparison":
        """Keep to the latest data (real before simulated), one ratio, and the seed that has the most runs."""
        runs = [run for run in runs if not run.simulated] or runs
        runs = [run for run in runs if run.tags[KIND_TAG] == "run"] or runs
        runs = [run for run in runs if run.protocol == runs[-1].protocol]
        ratios = {_ratio(run) for run in runs}
        if ratio is None:
            semi_supervised = {_ratio(run) for run in runs if run.params["method"] != "supervised"}
            ratio = max(semi_supervised or ratios)
        elif ratio not in ratios:
            raise unknown("ratio", ratio, sorted(ratios))
        latest_repeat = {run.key: run for run in runs if _ratio(run) == ratio}
        runs = list(latest_repeat.values())
        [(seed, _)] = Counter(run.params["seed"] for run in runs).most_common(1)
        runs = [run for run in runs if run.params["seed"] == seed]
        metric = metric or ("roc_auc" if runs[0].params["dataset"] == "file" else "f1_macro")
        logged = {name for run in runs for name in run.metrics if not name.startswith(("fold_", "round_"))}
        for name in (metric, *limits):
            if name not in logged:
                raise unknown("metric", name, sorted(key for key in logged if not key.endswith(("_std", "_folds"))))
        return cls(runs, metric, limits)

    def objection(self, run: Run) -> str | None:
        """Why the run cannot be the champion, if it cannot."""
        if MODEL_TAG not in run.tags:
            return f"its model was {run.tags.get('model.note', 'not stored')}"
        if run.metrics["score_range"] < 1e-9:
            return "it gives every row the same score"
        for name in (self.metric, *self.limits):
            if name not in run.metrics:
                return f"its {name} is undefined"
            if "_diff" in name and run.mostly_constant:
                return "it predicts one class in most folds, which meets no fairness constraint"
        over = [name for name, limit in self.limits.items() if run.metrics[name] > limit]
        return f"its {over[0]} is {run.metrics[over[0]]:.3f}, over {self.limits[over[0]]:g}" if over else None

    def merit(self, run: Run) -> float:
        return run.metrics[self.metric] * (-1 if lower_is_better(self.metric) else 1)

    def best(self) -> Run:
        if eligible := [run for run in self.runs if self.objection(run) is None]:
            return max(eligible, key=self.merit)
        reasons = "; ".join(f"{run.name}: {self.objection(run)}" for run in self.runs[:5])
        raise UserError(f"No run can be registered. {reasons}.")

    def champion_stays(self, champion: Run, challenger: Run) -> bool:
        if challenger.simulated and not champion.simulated:
            return True
        same_data = champion.tags["data.fingerprint"] == challenger.tags["data.fingerprint"]
        return same_data and self.objection(champion) is None and self.merit(champion) >= self.merit(challenger)
