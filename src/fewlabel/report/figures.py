"""The report's figures. Each function returns None where the study has nothing for it to show.

Margins and heights are in inches. Call these inside `drawing_style()`.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from fewlabel.charts.canvas import WIDTH, add_legend, panels
from fewlabel.evaluation.names import TITLES
from fewlabel.evaluation.statistics import Ranking
from fewlabel.report.effects import without_generators
from fewlabel.report.study import Details, Study
from fewlabel.report.tables import ReportTable, best_at_middle_ratio, group_table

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
_BAR = 0.4  # the thickness of each of two bars on one line
_RATIO_TICKS = 8  # from this many ratios on, only some get a tick
_MOST_BANDS = 10
_NARROW_SPAN = 1000  # a log axis that spans a smaller factor than this also gets ticks at 2 and 5
# The characters of a name that fit its place.
_GROUP_LENGTH, _BAND_LENGTH = 24, 17
_DATA_LENGTH, _GENERATOR_LENGTH, _COLUMN_LENGTH = 30, 16, 26


def _style(study: Study, method: str) -> dict[str, Any]:
    """A method keeps its colour and marker in every figure."""
    methods = sorted(study.competitors["method"].unique())
    if method not in methods:  # a control
        return {"color": "grey", "marker": "o", "markersize": 4, "label": method}
    place = methods.index(method)
    lap, colour = divmod(place, len(_COLOURS))
    marker = (place + lap) % len(_MARKERS)  # when a colour comes round again, it has another marker
    return {"color": _COLOURS[colour], "marker": _MARKERS[marker], "markersize": 4, "label": method}


def _shortened(name: str, length: int) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def _panel_per_dataset(lines: pd.DataFrame, **layout: Any) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    parts = dict(list(lines.groupby("data", sort=False)))
    figure, axes = panels(list(parts), **layout)
    return figure, list(zip(axes, parts.values()))


def learning_curves(study: Study) -> Figure | None:
    results = without_generators(study.competitors[~study.competitors["other_seeds"]])
    if results["ratio"].nunique() < 2:
        return None
    classifiers_per_method = results.groupby("method")["classifier"].nunique()
    keys = ["data", "classifier"] if classifiers_per_method.max() > 1 else ["data"]
    parts = dict(list(results.groupby(keys, sort=False)))
    figure, axes = panels([", ".join(key) for key in parts], height=3.4)
    for ax, part in zip(axes, parts.values()):
        for method, line in part.groupby("method", sort=False):
            style = _style(study, method)
            ax.plot(line.groupby("ratio")[study.metric].mean(), linewidth=1, **style)
            ax.plot(_mean_by_ratio(line, "no_pool_folds", study.metric), "--", linewidth=0.8, color=style["color"])
        ax.plot([], "--", color="grey", linewidth=0.8, label="same method, labels alone")
        _draw_controls(ax, study, part)
        ratios = sorted(part["ratio"].unique())
        step = 1 + len(ratios) // _RATIO_TICKS
        ticks = ratios[::step]
        ax.set(xscale="log", xlabel=part["run"].iloc[0].budget_kind.capitalize(), ylabel=study.title)
        ax.set_xticks(ticks, [f"{ratio:g}" for ratio in ticks])
        ax.minorticks_off()
    add_legend(figure)
    return figure


def _mean_by_ratio(results: pd.DataFrame, control: str, metric: str) -> pd.Series:
    means = [np.nanmean([*folds[metric].values()]) if metric in folds else np.nan for folds in results[control]]
    return pd.Series(means, results["ratio"].to_numpy()).groupby(level=0).mean()


def _draw_controls(ax: Axes, study: Study, results: pd.DataFrame) -> None:
    """The commonest classifier among one dataset's `results`: on the same few labels, and on all labels."""
    data, classifier = results["data"].iloc[0], results["classifier"].mode()[0]
    own = results[results["classifier"] == classifier]
    name = "forest" if classifier == "none" else classifier
    ax.plot(_mean_by_ratio(own, "control_folds", study.metric), "k-.", linewidth=1, label=f"plain {name}, same labels")
    all_labels = study.results.query("is_control and ratio == 1")
    matching = (all_labels["data"] == data) & (all_labels["classifier"] == classifier)
    for score in all_labels.loc[matching, study.metric]:
        ax.axhline(score, color="black", linestyle=":", label=f"plain {name}, all labels")


def _total_wins(tables: list[ReportTable]) -> pd.Series:
    return pd.concat([table.wins for table in tables]).groupby(level=0, sort=False).sum()


def wins(study: Study, tables: dict[str, list[ReportTable]]) -> Figure | None:
    metrics = [
        metric
        for metric in dict.fromkeys(["accuracy", study.metric, "pooled_dp_diff", "pooled_eo_diff"])
        if metric in tables
    ]
    totals = pd.DataFrame({metric: _total_wins(tables[metric]) for metric in metrics})
    if len(totals) < 2:
        return None
    titles = [TITLES.get(metric, metric) for metric in metrics]
    figure, axes = panels(titles, left=1.7, height=1.2 + 0.18 * len(totals), legend=False)
    methods = {
        f"{method} {classifier}": method for method, classifier in study.results[["method", "classifier"]].to_numpy()
    }
    colours = [_style(study, methods.get(column, column))["color"] for column in totals.index]
    for ax, metric in zip(axes, metrics):
        bars = ax.barh(totals.index, totals[metric].fillna(0), color=colours)
        ax.bar_label(bars, padding=2)
        ax.locator_params("x", integer=True)
        ax.set(xlabel="Wins", ylim=(len(totals) - 0.5, -0.5), yticks=range(len(totals)), yticklabels=totals.index)
    return figure


def intervals(study: Study, found: pd.DataFrame, baseline: str) -> Figure | None:
    found = found.dropna(subset="mean")
    if found.empty:
        return None
    labels = found["method"]
    if "generator" in found:
        labels = labels + " " + found["generator"]
    height = 1.3 + 0.2 * labels.nunique()
    figure, parts = _panel_per_dataset(found.assign(label=labels), left=1.9, height=height, legend=False, across=2)
    for ax, part in parts:
        ax.axvline(0, color="grey", linewidth=0.8)
        colours = [_style(study, method)["color"] for method in part["method"]]
        ax.hlines(range(len(part)), part["low"], part["high"], colors=colours)
        ax.scatter(part["mean"], range(len(part)), color=colours)
        ax.set(
            xlabel=f"{study.title}, less that of\n{baseline}",
            yticks=range(len(part)),
            yticklabels=part["label"],
            ylim=(len(part) - 0.5, -0.5),
        )
    return figure


def critical_difference(study: Study, ranking: Ranking) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    title = f"Mean rank (critical difference {ranking.critical_difference:.2f}). A bar joins methods that may be equal."
    figure = Figure((WIDTH, 1.6 + 0.2 * len(ranking.ranks)))
    ax = figure.add_axes((0.25, 0.05, 0.5, 0.7))
    colours = {method: _style(study, method)["color"] for method in ranking.ranks.index}
    critical_difference_diagram(ranking.ranks, ranking.pairs, ax=ax, color_palette=colours)
    figure.suptitle(title, fontsize=9, wrap=True)
    return figure


def accuracy_against_fairness(study: Study) -> Figure | None:
    results = study.competitors[~study.competitors["constant"]].dropna(subset="pooled_eo_diff")
    if results.empty:
        return None
    figure, parts = _panel_per_dataset(results, height=3.4)
    for ax, part in parts:
        for method, points in part.groupby("method", sort=False):
            ax.plot(points["pooled_eo_diff"], points[study.metric], linestyle="", alpha=0.7, **_style(study, method))
        ax.set(xlabel="Odds gap (pooled)", ylabel=study.title)
    add_legend(figure)
    return figure


def groups(study: Study) -> Figure | None:
    lines = group_table(study)
    if lines.empty:
        return None
    most_groups = lines.groupby("data").size().max()
    figure, parts = _panel_per_dataset(lines, left=2.0, height=1.6 + 0.3 * most_groups, across=2)
    for ax, part in parts:
        at = np.arange(len(part))
        control = part["f1_macro"] - part["f1_macro_gain"]
        ax.barh(at - _BAR / 2, part["f1_macro"], _BAR, color="black", label="best set-up")
        ax.barh(at + _BAR / 2, control, _BAR, color="grey", label="plain classifier")
        ax.set(xlabel="Macro F1", yticks=at, yticklabels=[_shortened(name, _GROUP_LENGTH) for name in part["group"]])
    add_legend(figure)
    return figure


def _has_checked_rounds(details: Details) -> bool:
    return any(accuracy is not None for accuracy in details["rounds"]["accuracy"])


def pseudo_labels(study: Study) -> Figure | None:
    results = study.competitors.merge(best_at_middle_ratio(study)[["data", "ratio"]])
    results = results[[_has_checked_rounds(details) for details in results["details"]]]
    if results.empty:
        return None
    figure, parts = _panel_per_dataset(results, height=3.4)
    for ax, part in parts:
        for method, own in part.groupby("method", sort=False):
            rounds = pd.DataFrame([details["rounds"]["accuracy"] for details in own["details"]], dtype=float).mean()
            ax.plot(rounds.index + 1, rounds, linewidth=1, **_style(study, method))
        ax.set(xlabel=f"Round, at ratio {part['ratio'].iloc[0]:g}", ylabel="Pseudo-labels that were right")
    add_legend(figure)
    return figure


def synthetic_columns(study: Study) -> Figure | None:
    """For each dataset and generator, at its highest ratio: the worst, the median and the best column."""
    shown = []
    for result in study.results.drop_duplicates(["data", "generator"], keep="last").itertuples():
        source = f"{_shortened(result.data, _DATA_LENGTH)}, {_shortened(result.generator, _GENERATOR_LENGTH)}"
        columns = result.details.get("synthetic", {}).get("columns", {})
        for name in _worst_median_best(columns):
            fidelity = columns[name]["score"]
            title = f"{source}\n{_shortened(name, _COLUMN_LENGTH)} (fidelity {fidelity:.2f})"
            shown.append((title, columns[name]))
    if not shown:
        return None
    figure, axes = panels([title for title, _ in shown], left=1.5, height=2.6)
    for ax, (_, column) in zip(axes, shown):
        shares = _largest_bands(column)
        at = np.arange(len(shares))
        ax.barh(at - _BAR / 2, shares["real"], _BAR, color="grey", label="real")
        ax.barh(at + _BAR / 2, shares["synthetic"], _BAR, color="black", label="synthetic")
        ax.set(xlabel="Share of rows", yticks=at, yticklabels=[_shortened(band, _BAND_LENGTH) for band in shares.index])
    add_legend(figure)
    return figure


def _worst_median_best(columns: dict[str, Details]) -> list[str]:
    """Those columns' names, each once."""
    if not columns:
        return []
    names = sorted(columns, key=lambda name: columns[name]["score"])
    places = sorted({0, len(names) // 2, len(names) - 1})
    return [names[place] for place in places]


def _largest_bands(column: Details) -> pd.DataFrame:
    """A column's shares. Where it has too many bands, the smallest join the last, which holds the rare categories."""
    shares = pd.DataFrame({side: column[side] for side in ("real", "synthetic")})
    last = len(shares) - 1
    kept = shares[:last].max(axis=1).nlargest(_MOST_BANDS - 1).index
    merged_into = shares.index.where(shares.index.isin(kept), last)
    shares = shares.groupby(merged_into).sum()
    occupied = shares[shares.any(axis=1)]
    return occupied.rename(index=dict(enumerate(column["bands"])))


def importance(found: pd.DataFrame) -> Figure | None:
    if found.empty:
        return None
    shown = found.groupby(["data", "kind"], sort=False).head(_MOST_BANDS)
    height = 1.3 + 0.2 * shown.groupby("data").size().max()
    figure, parts = _panel_per_dataset(shown, left=2.0, height=height, legend=False, across=2)
    for ax, part in parts:
        at, names = np.arange(len(part)), part["name"].mask(part["kind"] == "view", "View: " + part["name"])
        ax.barh(at, part["fall_in_auc"], color="lightgrey")
        ax.hlines(at, part["low"], part["high"], color="black")
        ax.set(xlabel="Fall in ROC AUC when shuffled", ylim=(len(part) - 0.5, -0.5))
        ax.set_yticks(at, [_shortened(name, _COLUMN_LENGTH) for name in names])
    return figure


def fit_times(study: Study) -> Figure:
    seconds = study.competitors.pivot_table("fit_seconds", "method", "classifier", sort=False)
    title = "Mean over datasets and ratios, without the generator"
    figure, [ax] = panels([title], left=2.2, height=1.4 + 0.22 * len(seconds))
    for place, (classifier, values) in enumerate(seconds.items()):
        marker, colours = _MARKERS[place % len(_MARKERS)], [_style(study, method)["color"] for method in values.index]
        ax.scatter(values.to_numpy(), range(len(values)), marker=marker, color=colours)
        ax.plot([], marker, color="grey", label="no classifier" if classifier == "none" else classifier)
    ax.set(xscale="log", xlabel="CPU seconds a fold", yticks=range(len(seconds)), yticklabels=seconds.index)
    ax.xaxis.set_major_formatter("{x:g}")
    if seconds.max(axis=None) < _NARROW_SPAN * seconds.min(axis=None):
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.minorticks_off()
    add_legend(figure)
    return figure


def earliness(study: Study) -> Figure | None:
    """ROC AUC against `dataset.k`, the number of assignments that were due when the prediction was made."""
    results = study.competitors[[run.params.get("dataset.k", "None") != "None" for run in study.competitors["run"]]]
    results = results.assign(k=[int(run.params["dataset.k"]) for run in results["run"]])
    if results["k"].nunique() < 2:
        return None
    courses = [_course_and_ratio(run.params) for run in results["run"]]
    figure, parts = _panel_per_dataset(results.assign(data=courses))
    for ax, part in parts:
        for method, line in part.groupby("method", sort=False):
            ax.plot(line.groupby("k")["roc_auc"].mean(), **_style(study, method))
        ax.set(xlabel="Assignments due so far", ylabel="ROC AUC", xticks=sorted(part["k"].unique()))
    add_legend(figure)
    return figure


def by_week(study: Study) -> Figure | None:
    """ROC AUC against the week of the prediction, beside the simple rules."""
    lines = [
        {"data": f"{_weekly_name(run.params)}, ratio {ratio:g}", "method": method, **week}
        for run, details, ratio, method in study.runs[["run", "details", "ratio", "method"]].to_numpy()
        for week in pd.DataFrame(details.get("weeks", {})).to_dict("records")
    ]
    if not lines:
        return None
    figure, parts = _panel_per_dataset(pd.DataFrame(lines))
    for ax, part in parts:
        for method, line in part.groupby("method", sort=False):
            ax.plot(line.groupby("week")["model"].mean(), **_style(study, method))
        rules = (
            part.drop(columns=["data", "method", "model"])
            .astype(float)
            .groupby("week")
            .mean()
            .dropna(axis=1, how="all")
        )
        for (name, line), marker in zip(rules.items(), "x+|_."):
            ax.plot(line, ":", marker=marker, color="grey", label=name)
        ax.set(xlabel="Week", ylabel="ROC AUC", xticks=list(rules.index))
    add_legend(figure)
    return figure


def _weekly_name(params: dict[str, str]) -> str:
    return " ".join(params[key] for key in ("dataset.name", "dataset.module", "dataset.presentation") if key in params)


def _course_and_ratio(params: dict[str, str]) -> str:
    course = " ".join(params[f"dataset.{key}"] for key in ("name", "module", "presentation"))
    return f"{course}, ratio {params['labeled_ratio']}"
