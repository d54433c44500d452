"""The report's tables. Each becomes HTML, LaTeX and CSV from the same cells."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewlabel.evaluation.names import TITLES, lower_is_better
from fewlabel.report.latex import Cell, latex_table
from fewlabel.report.study import RESULT_KEY, Study

_SHOWN = ["accuracy", "f1_macro", "f1_weighted", "mcc", "roc_auc", "pr_auc", "hidden_f1_macro"]
_SHOWN += ["pooled_dp_diff", "pooled_eo_diff", "pooled_eo_diff_mean"]
_HEADINGS = TITLES | {
    "data": "Dataset",
    "setup": "Set-up",
    "pairs": "Results compared",
    "mean": "Mean change",
    "low": "Interval from",
    "high": "Interval to",
    "p": "Corrected p",
    "f1_macro_gain": "Macro F1 over the plain classifier",
    "tpr": "True positive rate",
    "fpr": "False positive rate",
    "fall_in_auc": "Fall in ROC AUC",
}
_DIGITS = 4  # scores that are printed alike are a tie


@dataclass
class ReportTable:
    name: str  # of its files
    title: str
    text: pd.DataFrame
    numbers: pd.DataFrame  # for the CSV
    bold: pd.DataFrame | None = None
    wins: pd.Series | None = None
    caption: str = ""  # what a reader needs who has nothing but the table
    winners: list[str] | None = None  # of each line

    def rows(self) -> list[list[Cell]]:
        bold = np.zeros(self.text.shape, bool) if self.bold is None else self.bold.to_numpy()
        return [list(map(Cell, texts, flags)) for texts, flags in zip(self.text.to_numpy(), bold)]

    def latex(self) -> str:
        return latex_table(self.name, f"{self.title}. {self.caption}".strip(), self.text.columns, self.rows())


def plain_table(name: str, title: str, frame: pd.DataFrame) -> ReportTable:
    """The frame as it is, with nothing in bold, under headings in words."""
    shown = frame
    if "ratio" in frame:
        shown = frame.assign(ratio=frame["ratio"].map("{:g}".format))
    return ReportTable(name, title, shown.astype(object).map(_text).rename(columns=heading), frame)


def heading(name: str) -> str:
    return _HEADINGS.get(name, name.replace("_", " ").capitalize())


def _text(value: object) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.{_DIGITS}f}" if isinstance(value, float) else str(value)


def _results_by_table(study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each table's subtitle and results, with a `column` each: one classifier and generator, as in the papers."""
    results, competitors = study.results, study.competitors
    classifiers_per_method = competitors.groupby("method")["classifier"].nunique()
    if classifiers_per_method.max() == 1:
        # Each method has its own classifier, so they share a table, and the column names the classifier.
        column = results["method"]
        if results["classifier"].nunique() > 1:
            column = column + " " + results["classifier"]
        results = results.assign(column=column.str.removesuffix(" none"), table="")
        competitors = competitors.assign(table="")
    else:
        # A method that takes no classifier joins every classifier's table.
        results = results.assign(column=results["method"], table=results["classifier"])
        competitors = competitors.assign(table=competitors["classifier"]).query("table != 'none'")
    for classifier, generator in competitors[["table", "generator"]].drop_duplicates().to_numpy():
        has_classifier = results["table"].isin([classifier, "none"])
        has_generator = (results["generator"] == generator) | results["is_control"]
        controls_first = results[has_classifier & has_generator].sort_values(
            "is_control", ascending=False, kind="stable"
        )
        subtitle = "no generator" if generator == "none" else generator
        if classifier:
            subtitle = f"{classifier}, {subtitle}"
        yield subtitle, controls_first


def result_tables(study: Study) -> dict[str, list[ReportTable]]:
    """By metric: mean (deviation) over folds, with each line's best in bold and counted as a win."""
    found: dict[str, list[ReportTable]] = {}
    for number, (subtitle, results) in enumerate(_results_by_table(study), start=1):
        for metric in dict.fromkeys([study.metric, *_SHOWN]):
            if metric in results and results[metric].notna().any():
                table = _result_table(
                    f"{metric}_{number}", f"{TITLES.get(metric, metric)} ({subtitle})", results, metric
                )
                found.setdefault(metric, []).append(table)
    return found


def _result_table(name: str, title: str, results: pd.DataFrame, metric: str) -> ReportTable:
    disqualified = results["constant"] & ("_diff" in metric)  # predicting one class closes every gap
    for_reference = results["is_control"] & ~results["is_control"].all()  # controls compete only when they are alone
    merit = results[metric].round(_DIGITS)
    if any(lower_is_better(metric, run.params) for run in results["run"]):
        merit = -merit
    merit = merit.mask(disqualified | for_reference | results["other_seeds"] | results["is_holdout"])
    best_of_line = merit.groupby([results["data"], results["ratio"]]).transform("max")
    marks = np.char.add(np.where(disqualified, "†", ""), np.where(results["other_seeds"], "‡", ""))
    texts = list(map(_score_text, results[metric], results[f"{metric}_std"], marks))
    results = results.assign(text=texts, best=merit == best_of_line)

    wide = results.pivot(index=["data", "ratio"], columns="column", values=["text", "best"])
    columns = list(results["column"].unique())
    best = wide["best"][columns].eq(True)
    wins = best.sum().drop(results["column"][for_reference].unique())
    shown = wide["text"][columns].fillna("").rename(index="{:g}".format, level="ratio")
    shown.loc[("Wins", ""), :] = [str(wins.get(column, "")) for column in columns]
    shown = shown.rename_axis(["Dataset", "Ratio"]).reset_index()
    winners = [", ".join(line.index[line]) for _, line in best.iterrows()]
    numbers = results[[*RESULT_KEY, metric, f"{metric}_std", "constant", "other_seeds", "best"]]
    return ReportTable(name, title, shown, numbers, _bold_cells(best, shown), wins, winners=[*winners, ""])


def _score_text(mean: float, deviation: float, mark: str) -> str:
    if np.isnan(mean):
        return "undefined"
    text = f"{mean:.{_DIGITS}f}"
    if not np.isnan(deviation):
        text += f" ({deviation:.{_DIGITS}f})"
    return text + mark


def _bold_cells(best: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """`best` in the shape of `shown`, whose further lines and columns are not bold."""
    return best.reset_index(drop=True).reindex_like(shown).eq(True)


def generator_tables(study: Study) -> list[ReportTable]:
    """The first paper's Table 18: means over the ratios that were run both with and without a generator."""
    found = []
    for metric in dict.fromkeys(["accuracy", study.metric]):
        wide = (
            study.competitors.query("not other_seeds")
            .pivot_table(metric, ["data", "classifier", "method", "ratio"], "generator")
            .dropna()
        )
        if wide.empty or "none" not in wide or len(wide.columns) < 2:
            continue
        means = wide.groupby(["data", "classifier", "method"]).mean()
        title = f"{TITLES.get(metric, metric)} with and without synthetic rows, over all ratios"
        table = plain_table(f"generators_{metric}", title, means.reset_index())
        table.text.columns = [*table.text.columns[:3], *means.columns]
        rounded = means.round(_DIGITS) * (study.sign if metric == study.metric else 1)
        best = rounded.eq(rounded.max(axis=1), axis=0)
        table.bold = _bold_cells(best, table.text)
        found.append(table)
    return found


def best_at_middle_ratio(study: Study) -> pd.DataFrame:
    """For each dataset, the one result whose details are shown."""
    results = study.competitors
    middle = results.groupby("data")["ratio"].transform(_middle)
    results = results[results["ratio"] == middle]
    merit = (study.sign * results[study.metric]).fillna(-np.inf)
    return results.loc[merit.groupby(results["data"]).idxmax()]


def _middle(ratios: pd.Series) -> float:
    """Of two in the middle, the lower."""
    distinct = np.unique(ratios)
    return distinct[(len(distinct) - 1) // 2]


def group_table(study: Study) -> pd.DataFrame:
    lines = [
        {"data": result.data, "setup": result.setup, "ratio": result.ratio} | group
        for result in best_at_middle_ratio(study).itertuples()
        for group in result.details["groups"]
    ]
    return pd.DataFrame(lines)
