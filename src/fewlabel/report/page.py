"""The report as a folder: one page that stands alone, and its parts as files for a paper."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from fewlabel.charts.canvas import drawing_style, rendered, stack_for_phone
from fewlabel.evaluation.names import TITLES
from fewlabel.files import csv_bytes
from fewlabel.report import figures, tables
from fewlabel.report.effects import BASELINES, MethodRanks, Question, effects, rank_methods
from fewlabel.report.findings import QUESTIONS, findings
from fewlabel.report.folder import write_folder
from fewlabel.report.importance import study_importance
from fewlabel.report.study import Study
from fewlabel.report.tables import ReportTable

_PAIRED = (
    "Paired differences over folds, with 95% intervals from Nadeau and Bengio's corrected t-test, which allows for "
    "overlapping training parts. Intervals and verdicts allow for the number of lines, by Bonferroni's correction."
)


@dataclass
class Section:
    name: str
    title: str
    text: str
    figure: Figure | None = None
    tables: list[ReportTable] = field(default_factory=list)
    image: str = ""  # the figure's SVG in base64, once it is saved
    phone_image: str = ""

    def add_table(self, name: str, title: str, frame: pd.DataFrame) -> None:
        """A frame with no lines is left out."""
        if not frame.empty:
            self.tables.append(tables.plain_table(name, title, frame))


def write_report(study: Study, folder: Path) -> list[str]:
    """Returns the findings."""
    ranks = rank_methods(study)
    sentences = findings(study, ranks)
    with drawing_style():
        sections = [section for section in _sections(study, ranks) if section.figure or section.tables]
        _write(study, sections, sentences, folder)
    return sentences


def _sections(study: Study, ranks: MethodRanks | None) -> list[Section]:
    """Every section, in the page's order. One that the study cannot fill has no figure and no tables."""
    by_metric = tables.result_tables(study)
    return [
        Section(
            "learning_curves",
            "Learning curves",
            "Means over folds and seeds, without a generator where there are such runs. The distance from a method's "
            "line to its dashed one is what the unlabelled rows gave it.",
            figures.learning_curves(study),
        ),
        _effect_section(study, "unlabelled", ["data"]),
        _effect_section(study, "plain", ["data"]),
        _synthetic_section(study),
        _ranks_section(study, ranks),
        Section(
            "wins",
            "Wins",
            "Lines of the tables below in which a method is best. A tie is a win for each.",
            figures.wins(study, by_metric),
        ),
        *(_metric_section(metric, own) for metric, own in by_metric.items()),
        Section(
            "fairness",
            "Accuracy against fairness",
            "A point for each set-up and ratio, less those that predict one class.",
            figures.accuracy_against_fairness(study),
        ),
        _groups_section(study),
        _importance_section(study),
        Section(
            "pseudo_labels",
            "Pseudo-labels by round",
            "Checked against the hidden labels after fitting.",
            figures.pseudo_labels(study),
        ),
        Section(
            "synthetic_columns",
            "Real against synthetic columns",
            "The worst, the median and the best column.",
            figures.synthetic_columns(study),
        ),
        Section(
            "earliness",
            "How early a prediction works",
            "Each point has the students still enrolled on its day.",
            figures.earliness(study),
        ),
        Section(
            "weeks",
            "How early a prediction works, by week",
            "On the tested students who were still enrolled. The grey lines rank the same students without training.",
            figures.by_week(study),
        ),
        Section("time", "Time", "", figures.fit_times(study)),
    ]


def _effect_section(study: Study, question: Question, by: list[str]) -> Section:
    by_method, baseline = effects(study, question, [*by, "method"]), BASELINES[question]
    baseline = baseline.replace("them", "synthetic rows")
    text = f"Each score less that of {baseline}. {_PAIRED}"
    section = Section(question, QUESTIONS[question], text, figures.intervals(study, by_method, baseline))
    section.add_table(
        f"{question}_by_dataset", f"Change in {study.words}, over all methods", effects(study, question, by)
    )
    section.add_table(f"{question}_by_method", f"Change in {study.words}, by method", by_method)
    by_setup = effects(study, question, [*by, "method", "classifier", "ratio"])
    section.add_table(f"{question}_by_setup", f"Change in {study.words}, by set-up and ratio", by_setup)
    return section


def _synthetic_section(study: Study) -> Section:
    section = _effect_section(study, "synthetic", ["data", "generator"])
    for metric in ("accuracy", "pooled_dp_diff", "pooled_eo_diff"):
        changes = effects(study, "synthetic", ["data", "generator"], metric)
        if "_diff" in metric:  # it is one figure for all folds, so it has no test
            changes = changes.drop(columns=["low", "high", "p", "verdict"])
        section.add_table(f"synthetic_{metric}", f"Change in {TITLES[metric].lower()}, over all methods", changes)
    for table in tables.generator_tables(study):
        table.caption = "Means over folds and seeds. The best of each line is bold."
        section.tables.append(table)
    return section


def _ranks_section(study: Study, ranks: MethodRanks | None) -> Section:
    text = (
        f"Friedman ranks by {study.words}, where 1 is best, and Nemenyi's test over all pairs. "
        "Datasets that share their students count as one."
    )
    section = Section("critical_difference", "Ranks over datasets", text)
    if ranks:
        section.figure = figures.critical_difference(study, ranks.ranking)
        mean_ranks = ranks.ranking.ranks.rename("rank").reset_index()
        section.add_table("ranks", f"Mean ranks over {ranks.n_datasets} datasets", mean_ranks)
    return section


def _metric_section(metric: str, own_tables: list[ReportTable]) -> Section:
    text = "Mean (deviation) over folds and seeds."
    if metric.startswith("pooled_"):
        text = "The gap on the tested rows of all folds together: mean (deviation) over seeds."
    text += " The best of each line is bold; controls do not compete."
    for mark, meaning in (("†", "predicts one class in most folds"), ("‡", "ran on other seeds")):
        if any(mark in cell for table in own_tables for cell in table.text.to_numpy().ravel()):
            text += f" {mark} {meaning}, and cannot win."
    return Section(metric, TITLES.get(metric, metric), text, tables=own_tables)


def _importance_section(study: Study) -> Section:
    text = (
        "How far ROC AUC on the held-out rows falls when a column, or a whole view, is shuffled: the mean over runs, "
        "with a 95% interval over folds. On top means among the first five columns, or the first view, of a fold."
    )
    found = study_importance(study)
    section = Section("importance", "Which columns matter", text, figures.importance(found))
    section.add_table("importance", "Importance of columns and views", found)
    return section


def _groups_section(study: Study) -> Section:
    text = "Each dataset's best set-up at its middle ratio, first seed. Groups of under 10 are merged or withheld."
    section = Section("groups", "Scores and gain by group", text, figures.groups(study))
    section.add_table("groups", "Scores by group", tables.group_table(study))
    return section


def _write(study: Study, sections: list[Section], sentences: list[str], folder: Path) -> None:
    files = {"runs.csv": csv_bytes(study.table_of_runs())}
    for section in sections:
        for table in section.tables:
            table.caption = table.caption or section.text
            files[f"tables/{table.name}.csv"] = csv_bytes(table.numbers)
            files[f"tables/{table.name}.tex"] = table.latex().encode()
        if section.figure:
            files[f"figures/{section.name}.pdf"] = rendered(section.figure, "pdf")
            files[f"figures/{section.name}.svg"] = svg = rendered(section.figure, "svg")
            section.image = base64.b64encode(svg).decode()
            stack_for_phone(section.figure)
            section.phone_image = base64.b64encode(rendered(section.figure, "svg")).decode()
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
    credits = _tag_values(study, "data.credit")
    faults = _tag_values(study, "method.known_fault")
    page = template.render(study=study, sections=sections, findings=sentences, credits=credits, faults=faults)
    write_folder(files | {"index.html": page.encode()}, folder)


def _tag_values(study: Study, tag: str) -> list[str]:
    return sorted({run.tags[tag] for run in study.runs["run"] if tag in run.tags})
