"""Search settings with Optuna on part of the rows; score the winner and the default once on the rest."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution
from optuna.trial import TrialState

from fewlabel import console
from fewlabel.charts.tuning import study_figures
from fewlabel.errors import UserError, unknown
from fewlabel.evaluation.scores import lower_is_better
from fewlabel.experiment.composer import Composer
from fewlabel.experiment.identity import digest
from fewlabel.experiment.overrides import Grid
from fewlabel.experiment.planner import Cell, plan
from fewlabel.experiment.runner import Failure
from fewlabel.experiment.sweep import Outcome, Sweep
from fewlabel.tracking.runs import KIND_TAG, PARENT_TAG, Run, close_study, open_study

_SCORES = ("accuracy", "balanced_accuracy", "f1_macro", "f1_weighted", "mcc", "roc_auc", "precision_at_k", "brier")
_GAPS = ("dp_diff", "eo_diff", "eo_diff_mean", "pooled_dp_diff", "pooled_eo_diff")


@dataclass
class Search:
    sweep: Sweep
    composer: Composer
    fixed: Grid  # one value a key
    space: dict[str, BaseDistribution]
    objectives: list[str]
    n_trials: int
    holdout: float
    storage: str | None

    def _cell(self, values: dict[str, Any], **tags: str) -> Cell:
        final = tags.get(KIND_TAG) == "holdout"
        protocol: Grid = {"cv.holdout": [self.holdout], "cv.score_holdout": [final]}
        protocol |= {} if final else {"tracking.models": [False]}
        [cell] = plan(self.composer, self.fixed | {key: [value] for key, value in values.items()} | protocol)
        shown = {key: round(value, 4) for key, value in values.items() if isinstance(value, int | float)}
        return replace(cell, varied=shown, tags=tags)

    def _values(self, run: Run) -> list[float]:
        # Predicting one class closes every gap, so it gets the worst gap instead.
        return [
            1.0 if name in _GAPS and run.mostly_constant else run.metrics.get(name, math.nan)
            for name in self.objectives
        ]

    def run(self) -> Outcome:
        for name in (name for name in self.objectives if name not in _SCORES + _GAPS):
            raise unknown("objective", name, _SCORES + _GAPS)
        if len(self.objectives) not in (1, 2):
            raise UserError(f"hydra.sweeper.objectives takes one or two metrics, got {self.objectives}.")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        default = self._cell({})
        [job], _ = self.sweep.jobs([default])
        experiment, seed = default.config["tracking"]["experiment"], default.config["seed"]
        name = f"{default.config['dataset']['name']}-{digest(job.key, repr(self.space), self.objectives, experiment)}"
        parent = open_study(self.sweep.store, experiment, name, f"tune {default.name()}", default.choices)
        study, failures = self._study(name, forget=default.config["force"]), []
        if done := sum(trial.state.is_finished() and "ended" in trial.user_attrs for trial in study.trials):
            console.say(f"Resuming the study {name}: {done} trials are finished.")
        with console.progress(self.n_trials) as advance:
            advance(done)
            for number in range(done, self.n_trials):
                # Seeded by the trial's number, so a resumed study proposes what an unbroken one would.
                study.sampler = optuna.samplers.TPESampler(seed=int(digest(seed, number)[:7], 16))
                trial = study.ask(self.space)
                cell = self._cell(trial.params, **{KIND_TAG: "trial", PARENT_TAG: parent, "tune.trial": str(number)})
                outcome = self.sweep.run([cell], advance=advance)
                failures += outcome.failures
                trial.set_user_attr("ended", True)
                if outcome.runs and not any(map(math.isnan, values := self._values(outcome.runs[0][1]))):
                    study.tell(trial, values)
                else:
                    study.tell(trial, state=TrialState.FAIL)
        return self._conclude(study, parent, failures)

    def _study(self, name: str, *, forget: bool) -> optuna.Study:
        folder = self.sweep.store.folder or Path("mlruns").resolve()
        folder.mkdir(exist_ok=True)
        storage = self.storage or f"sqlite:///{(folder / 'optuna.db').as_posix()}"
        directions: Any = ["minimize" if lower_is_better(objective) else "maximize" for objective in self.objectives]
        with FileLock(folder / ".lock"):
            if forget and name in optuna.get_all_study_names(storage):
                optuna.delete_study(study_name=name, storage=storage)
            study = optuna.create_study(storage=storage, study_name=name, directions=directions, load_if_exists=True)
        for trial in study.get_trials(states=[TrialState.RUNNING]):  # interrupted, so it does not count
            study.tell(trial.number, state=TrialState.FAIL)
        return study

    def _line(self, trial: optuna.trial.FrozenTrial) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in zip(self.objectives, trial.values))
        return f"  {scores}: {' '.join(f'{key}={value}' for key, value in trial.params.items())}\n"

    def _conclude(self, study: optuna.Study, parent: str, failures: list[Failure]) -> Outcome:
        if not study.best_trials:
            cause = failures[0].cause if failures else f"{' or '.join(self.objectives)} is undefined on this data."
            raise UserError(f"No trial gave a score. {cause}")
        sign = 1 if lower_is_better(self.objectives[0]) else -1
        front = sorted(study.best_trials, key=lambda trial: (sign * trial.values[0], trial.number))
        roles = {"winner": front[0].params, "default": {}}
        cells = [
            self._cell(values, **{KIND_TAG: "holdout", PARENT_TAG: parent, "tune.role": role})
            for role, values in roles.items()
        ]
        outcome = self.sweep.run(cells, advance=lambda _: None)
        metrics = {f"search_{name}": value for name, value in zip(self.objectives, front[0].values)}
        for cell, run in outcome.runs:
            cell.varied = {"role": cell.tags["tune.role"]}
            metrics |= {
                f"holdout_{cell.tags['tune.role']}_{name}": value
                for name, value in zip(self.objectives, self._values(run))
            }
        lines = "".join(self._line(trial) for trial in (front if len(self.objectives) > 1 else front[:1]))
        title = "Pareto front; the first is the winner" if len(self.objectives) > 1 else "Best trial"
        console.say(f"{title} (the search's own score, which is optimistic):\n{lines}On the held-out rows:")
        files = study_figures(study, self.objectives) | {"best.txt": lines}
        close_study(
            self.sweep.store,
            parent,
            {f"best.{k.lstrip('+')}": str(v) for k, v in front[0].params.items()},
            metrics,
            files,
        )
        return replace(outcome, failures=failures + outcome.failures)
