"""Which run deserves to be a champion."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

from fewlabel.errors import UserError, unknown
from fewlabel.evaluation.names import lower_is_better
from fewlabel.tracking.runs import KIND_TAG, MODEL_TAG, Run, read_details

_Z_95 = NormalDist().inv_cdf(0.975)
_RANKS_ALIKE = 0.005  # in ROC AUC


class _Auc(NamedTuple):
    """On all tested rows together."""

    value: float
    standard_error: float


def _prevalence(run: Run) -> str | None:
    given = run.params.get("dataset.prevalence", "None")
    return None if given == "None" else given


def _ranks_alike(one: Run, other: Run) -> bool:
    return abs(one.metrics.get("roc_auc", math.nan) - other.metrics.get("roc_auc", math.nan)) <= _RANKS_ALIKE


@dataclass
class Comparison:
    """The runs of one dataset that can be compared, and the rule that ranks them."""

    runs: list[Run]
    metric: str
    limits: dict[str, float]
    _aucs: dict[str, _Auc] = field(default_factory=dict, repr=False)  # by run id

    @classmethod
    def among(cls, runs: list[Run], metric: str | None, limits: dict[str, float], ratio: float | None) -> Comparison:
        """Keep to the latest data (real before simulated), one ratio, and the seed that has the most runs."""
        runs = [run for run in runs if not run.simulated] or runs
        runs = [run for run in runs if run.tags[KIND_TAG] == "run"] or runs
        runs = [run for run in runs if run.protocol == runs[-1].protocol]
        ratios = {run.budget for run in runs}
        if ratio is None:
            semi_supervised = {run.budget for run in runs if run.params["method"] != "supervised"}
            ratio = max(semi_supervised or ratios)
        elif ratio not in ratios:
            raise unknown("ratio", ratio, sorted(ratios))
        latest_repeat = {run.key: run for run in runs if run.budget == ratio}
        runs = list(latest_repeat.values())
        [(seed, _)] = Counter(run.params["seed"] for run in runs).most_common(1)
        runs = [run for run in runs if run.params["seed"] == seed]
        metric = metric or ("roc_auc" if runs[0].params["dataset"] in ("file", "course") else "f1_macro")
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
        if over:
            return f"its {over[0]} is {run.metrics[over[0]]:.3f}, over {self.limits[over[0]]:g}"
        return self._chance_objection(run)

    def _auc(self, run: Run) -> _Auc:
        if run.id not in self._aucs:
            assert run.store is not None
            value, low, _ = read_details(run.store, [run])[0]["intervals"]["roc_auc"]
            self._aucs[run.id] = _Auc(0.5, math.inf) if low is None else _Auc(value, (value - low) / _Z_95)
        return self._aucs[run.id]

    def _chance_objection(self, run: Run) -> str | None:
        # The best of many runs on noise looks better than one run would, so the bar rises with their number.
        auc, z = self._auc(run), NormalDist().inv_cdf(1 - 0.025 / len(self.runs))
        margin = z * auc.standard_error
        if auc.value - margin > 0.5:
            return None
        return (
            f"it is not clearly better than chance (ROC AUC {auc.value:.2f}, give or take {margin:.2f}). "
            "It needs more known outcomes, or columns that say more"
        )

    def merit(self, run: Run) -> float:
        return run.metrics[self.metric] * (-1 if lower_is_better(self.metric, run.params) else 1)

    def best(self) -> Run:
        if eligible := [run for run in self.runs if self.objection(run) is None]:
            best = max(eligible, key=self.merit)
            # A prevalence changes who is flagged and not the ranking, so the test scores cannot reward it.
            corrected = [run for run in eligible if _prevalence(run) and _ranks_alike(run, best)]
            return corrected[-1] if corrected and _prevalence(corrected[-1]) != _prevalence(best) else best
        reasons = "; ".join(f"{run.name}: {self.objection(run)}" for run in self.runs[:5])
        raise UserError(f"No run can be registered. {reasons}.")

    def why_champion_stays(self, champion: Run, challenger: Run) -> str | None:
        """None if the challenger replaces it."""
        if challenger.simulated != champion.simulated:
            return "It was trained on real data, and this run on simulated data." if challenger.simulated else None
        if champion.tags["data.fingerprint"] != challenger.tags["data.fingerprint"]:
            old, new = self._auc(champion), self._auc(challenger)
            if old.value - new.value > _Z_95 * math.hypot(old.standard_error, new.standard_error):
                return f"On its own data it was clearly better: ROC AUC {old.value:.2f}, against {new.value:.2f}."
            return None
        if self.objection(champion) is not None:
            return None
        if _ranks_alike(champion, challenger) and _prevalence(champion) != _prevalence(challenger):
            return None if _prevalence(challenger) else "It ranks alike, and is corrected to a prevalence."
        return "No run here beats it." if self.merit(champion) >= self.merit(challenger) else None
