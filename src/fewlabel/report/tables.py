"""The report's tables. Each becomes HTML, LaTeX and CSV from the same cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.evaluation.scores import lower_is_better
from fewlabel.report.latex import latex_table
from fewlabel.report.study import Study

TITLES = {
    "accuracy": "Accuracy",
    "f1_macro": "Macro F1",
    "f1_weighted": "Weighted F1",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "dp_diff": "Demographic parity difference",
    "eo_diff_mean": "Equalized odds difference (mean of the two gaps)",
}
_DIGITS = 4


@dataclass
class Grid:
    name: str  # of its files
    title: str
    text: pd.DataFrame
    numbers: pd.DataFrame  # for the CSV
    bold: pd.DataFrame | None = None
    wins: pd.Series | None = None

    def rows(self) -> list[list[tuple[str, bool]]]:
        bold = np.zeros(self.text.shape, bool) if self.bold is None else self.bold.to_numpy()
        return [list(zip(*line)) for line in zip(self.text.to_numpy(), bold)]

    def latex(self) -> str:
        return latex_table(self.title, self.text.columns, self.rows())


def plain(name: str, title: str, frame: pd.DataFrame) -> Grid:
    def text(value: Any) -> str:
        return "" if pd.isna(value) else f"{value:.{_DIGITS}f}" if isinstance(value, float) else str(value)

    shown = frame.assign(ratio=frame["ratio"].map("{:g}".format)) if "ratio" in frame else frame
    return Grid(name, title, shown.astype(object).map(text), frame)


def families(study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    """The cells of one table, with a `column` each: one classifier and generator, as in the papers."""
    cells, others = study.cells, study.candidates
    if others.groupby("method")["classifier"].nunique().max() == 1:  # each method has its own classifier
        named = cells["method"] + np.where(cells["classifier"].nunique() > 1, " " + cells["classifier"], "")
        cells, keys = (
            cells.assign(column=named.str.removesuffix(" none"), classifier=""),
            others.assign(classifier=""),
        )
    else:
        cells, keys = cells.assign(column=cells["method"]), others[others["classifier"] != "none"]
    for classifier, generator in keys[["classifier", "generator"]].drop_duplicates().to_numpy():
        own = cells["classifier"].isin([classifier, "none"]) & ((cells["generator"] == generator) | cells["is_control"])
        title = ", ".join(filter(None, [classifier, "no generator" if generator == "none" else generator]))
        yield title, cells[own].sort_values("is_control", ascending=False, kind="stable")


def result_tables(study: Study) -> dict[str, list[Grid]]:
    """By metric: mean (deviation) over folds, with each line's best in bold and counted as a win."""
    found: dict[str, list[Grid]] = {}
    for number, (family, cells) in enumerate(families(study), start=1):
        for metric in (metric for metric in TITLES if metric in cells and cells[metric].notna().any()):
            title = f"{TITLES[metric]} ({family})"
            found.setdefault(metric, []).append(_result_table(f"{metric}_{number}", title, cells, metric))
    return found


def _result_table(name: str, title: str, cells: pd.DataFrame, metric: str) -> Grid:
    excused = cells["constant"] & lower_is_better(metric)
    merit = cells[metric].round(_DIGITS) * (-1 if lower_is_better(metric) else 1)
    merit = merit.mask(excused | (cells["is_control"] & ~cells["is_control"].all()))
    text = [
        "undefined"
        if np.isnan(mean)
        else f"{mean:.{_DIGITS}f}" + f" ({std:.{_DIGITS}f})" * bool(std == std) + "†" * constant
        for mean, std, constant in zip(cells[metric], cells[f"{metric}_std"], excused)
    ]
    cells = cells.assign(text=text, best=merit == merit.groupby([cells["data"], cells["ratio"]]).transform("max"))
    wide = cells.pivot(index=["data", "ratio"], columns="column", values=["text", "best"])
    columns = list(cells["column"].unique())
    bold = wide["best"][columns].eq(True)
    wins = bold.sum().drop(cells["column"][cells["is_control"] & ~cells["is_control"].all()].unique())
    shown = wide["text"][columns].fillna("").rename(index="{:g}".format, level="ratio")
    shown.loc[("Wins", ""), :] = [str(wins.get(column, "")) for column in columns]
    shown = shown.reset_index()
    numbers = cells[["data", "ratio", "method", "classifier", "generator", metric, f"{metric}_std", "constant", "best"]]
    return Grid(name, title, shown, numbers, bold.reset_index(drop=True).reindex_like(shown).eq(True), wins)


def generator_tables(study: Study) -> list[Grid]:
    """The first paper's Table 18: means over the ratios that were run both with and without a generator."""
    found = []
    for metric in ("accuracy", "f1_macro"):
        wide = study.candidates.pivot_table(metric, ["data", "classifier", "method", "ratio"], "generator")
        if "none" in wide and wide.shape[1] > 1 and len(wide := wide.dropna()):
            means = wide.groupby(["data", "classifier", "method"]).mean()
            grid = plain(
                f"generators_{metric}",
                f"{TITLES[metric]} with and without synthetic rows, over all ratios",
                means.reset_index(),
            )
            best = means.round(_DIGITS).eq(means.round(_DIGITS).max(axis=1), axis=0)
            grid.bold = best.reset_index(drop=True).reindex_like(grid.text).eq(True)
            found.append(grid)
    return found


def showcase(study: Study) -> pd.DataFrame:
    """For each dataset, its best cell at its middle ratio: the one whose details are shown."""
    middle = study.candidates.groupby("data")["ratio"].transform(
        lambda ratios: np.unique(ratios)[(ratios.nunique() - 1) // 2]
    )
    cells = study.candidates[study.candidates["ratio"] == middle]
    return cells.loc[cells.groupby("data")["f1_macro"].idxmax()]


def group_table(study: Study) -> pd.DataFrame:
    lines = [
        {"data": cell.data, "setup": cell.setup, "ratio": cell.ratio} | group
        for cell in showcase(study).itertuples()
        for group in cell.details["groups"]
    ]
    return pd.DataFrame(lines)
