"""The report's figures. Each function returns None where the study has nothing for it to show."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from fewlabel.charts.canvas import add_legend, panels
from fewlabel.evaluation.statistics import Ranking
from fewlabel.report.study import Study
from fewlabel.report.tables import TITLES, Grid, group_table, showcase

_MARKERS = "osD^vP*X<>"
_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#8c564b",
    "#7b3294",
    "#bcbd22",
    "#17a0a0",
)


def _style(study: Study, method: str) -> dict[str, Any]:
    """A method keeps its colour and marker in every figure."""
    i = list(study.candidates["method"].unique()).index(method)
    return {"color": _COLOURS[i % 10], "marker": _MARKERS[(i + i // 10) % 10], "markersize": 4, "label": method}


def _cut(name: str, length: int) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def _by_data(cells: pd.DataFrame, **layout: Any) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    parts = dict(list(cells.groupby("data", sort=False)))
    figure, axes = panels(list(parts), **layout)
    return figure, list(zip(axes, parts.values()))


def learning_curves(study: Study) -> Figure | None:
    cells = study.candidates
    if cells["ratio"].nunique() < 2:
        return None
    keys = ["data", "classifier"] if cells.groupby("method")["classifier"].nunique().max() > 1 else ["data"]
    parts = dict(list(cells.groupby(keys, sort=False)))
    figure, axes = panels([", ".join(key) for key in parts], height=3.4)
    for ax, (key, part) in zip(axes, parts.items()):
        for method, line in part.groupby("method", sort=False):
            ax.plot(line.groupby("ratio")["f1_macro"].mean(), linewidth=1, **_style(study, method))
        main = part[part["classifier"] == part["classifier"].mode()[0]]
        control = [np.mean(np.concatenate(list(folds["f1_macro"].values()))) for folds in main["control_folds"]]
        ax.plot(
            pd.Series(control).groupby(main["ratio"].to_numpy()).mean(), "k--", label="same labels, no unlabelled rows"
        )
        full = study.cells.query("is_control and ratio == 1")
        for score in full["f1_macro"][(full["data"] == key[0]) & (full["classifier"] == main["classifier"].iloc[0])]:
            ax.axhline(score, color="black", linestyle=":", label="all labels")
        ratios = sorted(part["ratio"].unique())
        ax.set(xscale="log", xlabel="Labelled ratio", ylabel="Macro F1")
        ax.set_xticks(ratios[:: 1 + len(ratios) // 8], [f"{r:g}" for r in ratios[:: 1 + len(ratios) // 8]])
        ax.minorticks_off()
    add_legend(figure)
    return figure


def wins(tables: dict[str, list[Grid]]) -> Figure | None:
    metrics = [metric for metric in ("accuracy", "f1_macro", "dp_diff", "eo_diff_mean") if metric in tables]
    totals = pd.DataFrame(
        {m: pd.concat([grid.wins for grid in tables[m]]).groupby(level=0, sort=False).sum() for m in metrics}
    )
    if len(totals) < 2:
        return None
    figure, axes = panels([TITLES[m] for m in metrics], left=1.7, height=1.2 + 0.18 * len(totals), legend=False)
    for ax, metric in zip(axes, metrics):
        ax.bar_label(ax.barh(totals.index, totals[metric].fillna(0), color=_COLOURS[0]), padding=2)
        ax.locator_params("x", integer=True)
        ax.set(xlabel="Wins", ylim=(len(totals) - 0.5, -0.5), yticks=range(len(totals)), yticklabels=totals.index)
    return figure


def intervals(found: pd.DataFrame) -> Figure | None:
    if found.empty:
        return None
    found = found.assign(label=found["method"] + (" " + found["generator"] if "generator" in found else ""))
    figure, parts = _by_data(found, left=1.9, height=1.3 + 0.2 * found["label"].nunique(), legend=False, across=2)
    for ax, part in parts:
        ax.axvline(0, color="grey", linewidth=0.8)
        ax.hlines(range(len(part)), part["low"], part["high"], color=_COLOURS[0])
        ax.plot(part["mean"], range(len(part)), "o", color=_COLOURS[0])
        ax.set(
            xlabel="Change in macro F1",
            yticks=range(len(part)),
            yticklabels=part["label"],
            ylim=(len(part) - 0.5, -0.5),
        )
    return figure


def critical_difference(ranking: Ranking) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    title = f"Mean rank (critical difference {ranking.critical_difference:.2f}). A bar joins methods that may be equal."
    figure = Figure((11, 1.6 + 0.2 * len(ranking.ranks)))
    ax = figure.add_axes((0.25, 0.05, 0.5, 0.7))
    critical_difference_diagram(ranking.ranks, ranking.pairs, ax=ax)
    figure.suptitle(title, fontsize=9)
    return figure


def accuracy_against_fairness(study: Study) -> Figure | None:
    cells = study.candidates[~study.candidates["constant"]].dropna(subset="pooled_eo_diff")
    if cells.empty:
        return None
    figure, parts = _by_data(cells, height=3.4)
    for ax, part in parts:
        for method, points in part.groupby("method", sort=False):
            ax.plot(points["pooled_eo_diff"], points["f1_macro"], linestyle="", alpha=0.7, **_style(study, method))
        ax.set(xlabel="Equalized odds gap (pooled)", ylabel="Macro F1")
    add_legend(figure)
    return figure


def groups(study: Study) -> Figure | None:
    if (lines := group_table(study)).empty:
        return None
    figure, parts = _by_data(lines, left=2.0, height=1.6 + 0.3 * lines.groupby("data").size().max(), across=2)
    for ax, part in parts:
        at = np.arange(len(part))
        ax.barh(at - 0.2, part["f1_macro"], 0.4, color=_COLOURS[0], label="best set-up")
        ax.barh(at + 0.2, part["f1_macro"] - part["f1_macro_gain"], 0.4, color="grey", label="labels only")
        ax.set(xlabel="Macro F1", yticks=at, yticklabels=[_cut(name, 24) for name in part["group"]])
    add_legend(figure)
    return figure


def pseudo_labels(study: Study) -> Figure | None:
    cells = study.candidates.merge(showcase(study)[["data", "ratio"]])
    cells = cells[[any(value is not None for value in d["rounds"]["accuracy"]) for d in cells["details"]]]
    if cells.empty:
        return None
    figure, parts = _by_data(cells, height=3.4)
    for ax, part in parts:
        for method, own in part.groupby("method", sort=False):
            rounds = pd.DataFrame([d["rounds"]["accuracy"] for d in own["details"]], dtype=float).mean()
            ax.plot(rounds.index + 1, rounds, linewidth=1, **_style(study, method))
        ax.set(xlabel=f"Round, at ratio {part['ratio'].iloc[0]:g}", ylabel="Pseudo-labels that were right")
    add_legend(figure)
    return figure


def synthetic_columns(study: Study) -> Figure | None:
    """For each dataset and generator, at its highest ratio: the worst, the median and the best column."""
    shown = []
    for cell in study.cells.drop_duplicates(["data", "generator"], keep="last").itertuples():
        columns = sorted(
            cell.details.get("synthetic", {}).get("columns", {}).items(), key=lambda pair: pair[1]["score"]
        )
        for name, column in (columns[i] for i in sorted({0, len(columns) // 2, len(columns) - 1}) if columns):
            title = f"{_cut(cell.data, 30)}, {_cut(cell.generator, 16)}\n{_cut(name, 26)}"
            shown.append((f"{title} (fidelity {column['score']:.2f})", column))
    if not shown:
        return None
    figure, axes = panels([title for title, _ in shown], left=1.5, height=2.6)
    for ax, (_, column) in zip(axes, shown):
        shares = _largest_bands(column)
        at = np.arange(len(shares))
        for shift, side, colour in ((-0.2, "real", "grey"), (0.2, "synthetic", _COLOURS[1])):
            ax.barh(at + shift, shares[side], 0.4, color=colour, label=side)
        ax.set(xlabel="Share of rows", yticks=at, yticklabels=[_cut(band, 17) for band in shares.index])
    add_legend(figure)
    return figure


def _largest_bands(column: dict[str, Any], most: int = 10) -> pd.DataFrame:
    """A column's shares. Past `most` bands the smallest join the last, which holds the rare categories."""
    shares = pd.DataFrame({side: column[side] for side in ("real", "synthetic")})
    last = len(shares) - 1
    kept = shares[:last].max(axis=1).nlargest(most - 1).index
    shares = shares.groupby(shares.index.where(shares.index.isin(kept), last)).sum()
    return shares[shares.any(axis=1)].rename(index=dict(enumerate(column["bands"])))


def time(study: Study) -> Figure:
    seconds = study.candidates.pivot_table("fit_seconds", "method", "classifier", sort=False)
    figure, [ax] = panels(
        ["Mean over datasets and ratios, without the generator"], left=2.2, height=1.4 + 0.22 * len(seconds)
    )
    for i, (classifier, values) in enumerate(seconds.items()):
        ax.plot(values.to_numpy(), range(len(values)), _MARKERS[i % 10], color=_COLOURS[i % 10], label=classifier)
    ax.set(xscale="log", xlabel="CPU seconds a fold", yticks=range(len(seconds)), yticklabels=seconds.index)
    ax.xaxis.set_major_formatter("{x:g}")
    if seconds.max(axis=None) < 1000 * seconds.min(axis=None):
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.minorticks_off()
    add_legend(figure)
    return figure


def earliness(study: Study) -> Figure | None:
    cells = study.candidates[["dataset.k" in run.params for run in study.candidates["run"]]]
    cells = cells.assign(k=[int(run.params["dataset.k"]) for run in cells["run"]])
    if cells["k"].nunique() < 2:
        return None
    names = ("dataset.name", "dataset.module", "dataset.presentation")
    courses = [f"{' '.join(run.params[n] for n in names)}, ratio {run.params['labeled_ratio']}" for run in cells["run"]]
    figure, parts = _by_data(cells.assign(data=courses))
    for ax, part in parts:
        for method, line in part.groupby("method", sort=False):
            ax.plot(line.groupby("k")["roc_auc"].mean(), **_style(study, method))
        ax.set(xlabel="Assignments due so far", ylabel="ROC AUC", xticks=sorted(part["k"].unique()))
    add_legend(figure)
    return figure
