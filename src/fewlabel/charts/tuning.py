"""The figures of an Optuna study."""

from contextlib import suppress

import numpy as np
import optuna

from fewlabel.charts.canvas import panels, rendered
from fewlabel.evaluation.scores import lower_is_better


def study_figures(study: optuna.Study, objectives: list[str]) -> dict[str, str]:
    """SVG text, by file name."""
    trials = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    values = np.array([trial.values for trial in trials])
    history, history_axes = panels([f"History of {name}" for name in objectives], legend=False)
    importance, importance_axes = panels([f"Importance for {name}" for name in objectives], left=1.8, legend=False)
    for i, name in enumerate(objectives):
        best = (np.minimum if lower_is_better(name) else np.maximum).accumulate(values[:, i])
        history_axes[i].plot(values[:, i], "o", best, "-")
        history_axes[i].set(xlabel="Trial", ylabel=name)
        with suppress(ValueError, RuntimeError):  # too few trials, or all alike
            shares = optuna.importance.get_param_importances(study, target=lambda trial, i=i: trial.values[i])  # type: ignore[misc]
            importance_axes[i].barh(list(shares), list(shares.values()))
    figures = {"history.svg": history, "importance.svg": importance}
    if len(objectives) == 2:
        figures["pareto.svg"], [ax] = panels(["Trials, and their Pareto front"], legend=False)
        ax.plot(*values.T, "o", color="grey")
        ax.plot(*np.array(sorted(trial.values for trial in study.best_trials)).T, "o-")
        ax.set(xlabel=objectives[0], ylabel=objectives[1])
    return {name: rendered(figure, "svg").decode() for name, figure in figures.items()}
