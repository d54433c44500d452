"""The report as a folder: one page that stands alone, and its parts as files for a paper."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from fewlabel.charts.canvas import drawing_style, rendered
from fewlabel.files import csv_bytes
from fewlabel.report import figures, tables
from fewlabel.report.effects import MethodRanks, Question, effects, rank_methods
from fewlabel.report.findings import findings
from fewlabel.report.folder import write_folder
from fewlabel.report.study import Study
from fewlabel.report.tables import ReportTable

_PAIRED = (
    "Paired differences over folds, with 95% intervals from Nadeau and Bengio's corrected t-test, which allows for "
    "overlapping training parts. A verdict uses Holm's correction over its table."
)


@dataclass
class Section:
    name: str
    title: str
    text: str
    figure: Figure | None = None
    tables: list[ReportTable] = field(default_factory=list)
    image: str = ""  # the figure's SVG in base64, once it is saved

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
            "Means over generators and seeds, with both controls.",
            figures.learning_curves(study),
        ),
        _unlabelled_section(study),
        _synthetic_section(study),
        _ranks_section(ranks),
        Section(
            "wins",
            "Wins",
            "Lines of the tables below in which a method is best. A tie is a win for each.",
            figures.wins(by_metric),
        ),
        *(_metric_section(metric, own) for metric, own in by_metric.items()),
        Section(
            "fairness",
            "Accuracy against fairness",
            "A point for each set-up and ratio, less those that predict one class.",
            figures.accuracy_against_fairness(study),
        ),
        _groups_section(study),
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


def _effect_section(study: Study, question: Question, by: list[str], text: str) -> Section:
    by_method = effects(study, question, by)
    by_setup = effects(study, question, [*by, "classifier", "ratio"])
    section = Section(question, f"Did {question} rows help?", f"{text} {_PAIRED}", figures.intervals(by_method))
    section.add_table(f"{question}_by_method", "By method", by_method)
    section.add_table(f"{question}_by_setup", "By set-up and ratio", by_setup)
    return section


def _unlabelled_section(study: Study) -> Section:
    text = "Each method against its own classifier (or a forest) on the same labels."
    return _effect_section(study, "unlabelled", ["data", "method"], text)


def _synthetic_section(study: Study) -> Section:
    text = "Each run against the same run without a generator."
    section = _effect_section(study, "synthetic", ["data", "generator", "method"], text)
    for metric in ("accuracy", "dp_diff", "eo_diff"):
        changes = effects(study, "synthetic", ["data", "generator"], metric)
        section.add_table(f"synthetic_{metric}", f"Change in {metric}", changes)
    section.tables += tables.generator_tables(study)
    return section


def _ranks_section(ranks: MethodRanks | None) -> Section:
    text = "Friedman ranks by macro F1, with one block for each dataset, and Nemenyi's test over all pairs."
    section = Section("critical_difference", "Ranks over datasets", text)
    if ranks:
        section.figure = figures.critical_difference(ranks.ranking)
        section.add_table("ranks", "Mean ranks", ranks.ranking.ranks.rename("rank").reset_index())
    return section


def _metric_section(metric: str, own_tables: list[ReportTable]) -> Section:
    text = "Mean (deviation) over folds and seeds. The best of each line is bold; controls do not compete."
    if "_diff" in metric:
        text += " † predicts one class in most folds, and cannot win."
    return Section(metric, tables.TITLES[metric], text, tables=own_tables)


def _groups_section(study: Study) -> Section:
    text = "Each dataset's best set-up at its middle ratio, first seed. Groups of under 10 are merged or withheld."
    section = Section("groups", "Scores and gain by group", text, figures.groups(study))
    section.add_table("groups", "By group", tables.group_table(study))
    return section


def _write(study: Study, sections: list[Section], sentences: list[str], folder: Path) -> None:
    files = {"runs.csv": csv_bytes(study.table_of_runs())}
    for section in sections:
        for table in section.tables:
            files[f"tables/{table.name}.csv"] = csv_bytes(table.numbers)
            files[f"tables/{table.name}.tex"] = table.latex().encode()
        if section.figure:
            files[f"figures/{section.name}.pdf"] = rendered(section.figure, "pdf")
            files[f"figures/{section.name}.svg"] = svg = rendered(section.figure, "svg")
            section.image = base64.b64encode(svg).decode()
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
    credits = _tag_values(study, "data.credit")
    faults = _tag_values(study, "method.known_fault")
    page = template.render(study=study, sections=sections, findings=sentences, credits=credits, faults=faults)
    write_folder(files | {"index.html": page.encode()}, folder)


def _tag_values(study: Study, tag: str) -> list[str]:
    return sorted({run.tags[tag] for run in study.runs["run"] if tag in run.tags})
