"""Search settings with Optuna on part of the rows; score the winner and the default once on the rest."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from fewlabel.charts.tuning import study_figures
from fewlabel.errors import UserError, unknown
from fewlabel.evaluation.names import TITLES, lower_is_better
from fewlabel.experiment.events import Advance, Failure, Outcome
from fewlabel.experiment.holdout import against_the_winner
from fewlabel.experiment.identity import digest
from fewlabel.experiment.run_config import Option, RunConfig, Settings, flatten
from fewlabel.experiment.sweep import Sweep
from fewlabel.experiment.trials import ENDED, failing_if_stopped, n_ended, open_trials, own_trials
from fewlabel.tracking.runs import KIND_TAG, PARENT_TAG, Run, close_study, open_study, read_details

_WORST_GAP = 1.0


@dataclass
class Search:
    sweep: Sweep
    configure: Callable[[Settings], RunConfig]  # the run that has these values of the searched keys
    space: dict[str, BaseDistribution]
    objectives: list[str]
    n_trials: int
    holdout: float
    storage: str | None

    def __post_init__(self) -> None:
        if len(self.objectives) not in (1, 2):
            raise UserError(f"hydra.sweeper.objectives takes one or two metrics, got {self.objectives}.")

    def run(self) -> Outcome:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        default = self._config({}, {})
        self._settings = flatten(default.settings())
        [job], _ = self.sweep.jobs([default])
        experiment = default.tracking.experiment
        name = f"{default.spec.name}-{digest(job.key, repr(self.space), self.objectives, experiment)}"
        parent = open_study(self.sweep.store, experiment, name, f"tune {default.name()}", default.options)
        directions = ["minimize" if lower_is_better(one, self._settings) else "maximize" for one in self.objectives]
        folder = self.sweep.store.folder or Path("mlruns").resolve()
        study, failures = open_trials(self.storage, folder, name, directions, forget=default.force), []
        done = n_ended(study)
        if done:
            self.sweep.listener.note(f"Resuming the study {name}: {done} trials are finished.")
        with self.sweep.listener.progress(self.n_trials) as advance:
            advance(done)
            for number, trial in own_trials(study, self.space, self.n_trials, default.seed):
                tags = {KIND_TAG: "trial", PARENT_TAG: parent, "tune.trial": str(number)}
                with failing_if_stopped(study, trial):
                    failures += self._trial(study, trial, tags, advance)
        return self._conclude(study, parent, failures)

    def _config(self, values: Settings, tags: dict[str, str]) -> RunConfig:
        config, is_final = self.configure(values), tags.get(KIND_TAG) == "holdout"
        if config.cv.holdout:
            raise UserError("A search sets its own rows aside. Use hydra.sweeper.holdout in place of cv.holdout.")
        return replace(
            config,
            cv=replace(config.cv, holdout=self.holdout, score_holdout=is_final),
            tracking=replace(config.tracking, models=config.tracking.models and is_final),
            varied={key: round(v, 4) if isinstance(v, float) else v for key, v in config.varied.items()},
            predictions=config.predictions if is_final else None,
            tags=tags,
        )

    def _trial(self, study: optuna.Study, trial: optuna.Trial, tags: dict[str, str], advance: Advance) -> list[Failure]:
        outcome = self.sweep.run([self._config(trial.params, tags)], advance=advance)
        for _, run in outcome.runs:
            # A score may be undefined in one trial, but a name that no run has is a mistake.
            for name in set(self.objectives) - {*run.metrics, *TITLES}:
                raise unknown("objective", name, run.score_names)
        values = self._values(outcome.runs[0][1]) if outcome.runs else [math.nan]
        # Another machine gives a trial up after an hour, and its place is then filled anew.
        with suppress(optuna.exceptions.UpdateFinishedTrialError):
            trial.set_user_attr(ENDED, True)
            if any(map(math.isnan, values)):
                study.tell(trial, state=TrialState.FAIL)
            else:
                study.tell(trial, values)
        return outcome.failures

    def _values(self, run: Run) -> list[float]:
        # Predicting one class closes every gap, so it gets the worst gap instead.
        return [
            _WORST_GAP if "_diff" in name and run.mostly_constant else run.metrics.get(name, math.nan)
            for name in self.objectives
        ]

    def _line(self, trial: FrozenTrial) -> str:
        scores = ", ".join(f"{name} {value:.3f}" for name, value in zip(self.objectives, trial.values))
        return f"  {scores}: {' '.join(f'{key}={value}' for key, value in trial.params.items())}\n"

    def _conclude(self, study: optuna.Study, parent: str, failures: list[Failure]) -> Outcome:
        if not study.best_trials:
            cause = failures[0].cause if failures else f"{' or '.join(self.objectives)} is undefined on this data."
            raise UserError(f"No trial gave a score. {cause}")
        sign = 1 if lower_is_better(self.objectives[0], self._settings) else -1
        front = sorted(study.best_trials, key=lambda trial: (sign * trial.values[0], trial.number))
        winner = front[0]
        configs = [
            self._config(values, {KIND_TAG: "holdout", PARENT_TAG: parent, "tune.role": role})
            for role, values in (("winner", winner.params), ("default", {}))
        ]
        if configs[0].generator:
            varied = {key: value for key, value in configs[0].varied.items() if not key.startswith("generator")}
            tags = configs[0].tags | {"tune.role": "no_generator"}
            configs.append(replace(configs[0], generator=Option(), varied=varied, tags=tags))
        outcome = self.sweep.run(configs, advance=lambda _: None)
        metrics = {f"search_{name}": value for name, value in zip(self.objectives, winner.values)}
        shown = []
        for config, run in outcome.runs:
            role = config.tags["tune.role"]
            metrics |= {f"holdout_{role}_{name}": value for name, value in zip(self.objectives, self._values(run))}
            shown.append((replace(config, varied={"role": role}), run))
        if len(self.objectives) > 1:
            title, lines = "Pareto front; the first is the winner", "".join(map(self._line, front))
        else:
            title, lines = "Best trial", self._line(winner)
        self.sweep.listener.note(
            f"{title} (the search's own score, which is optimistic):\n{lines}On the held-out rows:"
        )
        runs = [run for _, run in outcome.runs]
        by_role = {run.tags["tune.role"]: own for run, own in zip(runs, read_details(self.sweep.store, runs))}
        verdicts = [sentence for name in self.objectives for sentence in against_the_winner(by_role, name)]
        best = {f"best.{key.lstrip('+')}": str(value) for key, value in winner.params.items()}
        close_study(
            self.sweep.store, parent, best, metrics, study_figures(study, self.objectives) | {"best.txt": lines}
        )
        return Outcome(shown, failures + outcome.failures, verdicts)
