"""The figures of an Optuna study."""

import warnings
from contextlib import suppress

import numpy as np
import optuna
from matplotlib.figure import Figure

from fewlabel.arrays import Array
from fewlabel.charts.canvas import drawing_style, panels, rendered


def study_figures(study: optuna.Study, objectives: list[str]) -> dict[str, str]:
    """SVG text, by file name."""
    trials = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    values = np.array([trial.values for trial in trials])
    with drawing_style():
        figures = {"history.svg": _history(study, values, objectives), "importance.svg": _importance(study, objectives)}
        if len(objectives) == 2:
            figures["pareto.svg"] = _pareto_front(study, values, objectives)
        return {name: rendered(figure, "svg").decode() for name, figure in figures.items()}


def _history(study: optuna.Study, values: Array, objectives: list[str]) -> Figure:
    """`values` has a row for each trial and a column for each objective."""
    figure, axes = panels([f"History of {name}" for name in objectives], legend=False)
    for ax, name, scores, direction in zip(axes, objectives, values.T, study.directions):
        better = np.minimum if direction == optuna.study.StudyDirection.MINIMIZE else np.maximum
        best_so_far = better.accumulate(scores)
        ax.plot(scores, "o", best_so_far, "-")
        ax.set(xlabel="Trial", ylabel=name)
    return figure


def _importance(study: optuna.Study, objectives: list[str]) -> Figure:
    figure, axes = panels([f"Importance for {name}" for name in objectives], left=1.8, legend=False)
    for objective, ax in enumerate(axes):
        with suppress(ValueError, RuntimeError):  # too few trials, or all alike
            shares = _shares_by_parameter(study, objective)
            ax.barh(list(shares), list(shares.values()))
    return figure


def _shares_by_parameter(study: optuna.Study, objective: int) -> dict[str, float]:
    # Optuna says which settings bring a target down, so a score is turned round. It warns of that either way.
    sign = 1 if study.directions[objective] == optuna.study.StudyDirection.MINIMIZE else -1
    with warnings.catch_warnings(action="ignore"):
        return optuna.importance.get_param_importances(study, target=lambda trial: sign * trial.values[objective])


def _pareto_front(study: optuna.Study, values: Array, objectives: list[str]) -> Figure:
    figure, [ax] = panels(["Trials, and their Pareto front"], legend=False)
    front = np.array(sorted(trial.values for trial in study.best_trials))
    ax.plot(values[:, 0], values[:, 1], "o", color="grey")
    ax.plot(front[:, 0], front[:, 1], "o-")
    ax.set(xlabel=objectives[0], ylabel=objectives[1])
    return figure
