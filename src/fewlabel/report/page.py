"""The report as a folder: one page that stands alone, and its parts as files for a paper."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from fewlabel.charts.canvas import rendered
from fewlabel.files import replacing, write_csv
from fewlabel.report import figures, tables
from fewlabel.report.effects import effects, ranking
from fewlabel.report.findings import findings
from fewlabel.report.study import Study
from fewlabel.report.tables import Grid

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
    tables: list[Grid] = field(default_factory=list)
    image: str = ""


def _question(study: Study, question: str, by: list[str], text: str) -> Section:
    found = effects(study, question, by)
    listed = {
        f"{question}_by_method": ("By method", found),
        f"{question}_by_setup": ("By set-up and ratio", effects(study, question, [*by, "classifier", "ratio"])),
    }
    if question == "synthetic":
        for metric in ("accuracy", "dp_diff", "eo_diff"):
            listed[f"synthetic_{metric}"] = (
                f"Change in {metric}",
                effects(study, question, ["data", "generator"], metric),
            )
    grids = [tables.plain(name, title, frame) for name, (title, frame) in listed.items() if len(frame)]
    return Section(question, f"Did {question} rows help?", f"{text} {_PAIRED}", figures.intervals(found), grids)


def write_report(study: Study, folder: Path) -> list[str]:
    """Returns the findings."""
    results, ranked, groups = tables.result_tables(study), ranking(study), tables.group_table(study)
    synthetic = _question(
        study, "synthetic", ["data", "generator", "method"], "Each run against the same run without a generator."
    )
    synthetic.tables += tables.generator_tables(study)
    sections = [
        Section(
            "learning_curves",
            "Learning curves",
            "Means over generators and seeds, with both controls.",
            figures.learning_curves(study),
        ),
        _question(
            study,
            "unlabelled",
            ["data", "method"],
            "Each method against its own classifier (or a forest) on the same labels.",
        ),
        synthetic,
        Section(
            "critical_difference",
            "Ranks over datasets",
            "Friedman ranks by macro F1, with one block for each dataset, and Nemenyi's test over all pairs.",
            figures.critical_difference(ranked[0]) if ranked else None,
            [tables.plain("ranks", "Mean ranks", ranked[0].ranks.rename("rank").reset_index())] if ranked else [],
        ),
        Section(
            "wins",
            "Wins",
            "Lines of the tables below in which a method is best. A tie is a win for each.",
            figures.wins(results),
        ),
        *(
            Section(
                metric,
                tables.TITLES[metric],
                "Mean (deviation) over folds and seeds. The best of each line is bold; controls do not compete."
                + " † predicts one class in most folds, and cannot win." * ("_diff" in metric),
                tables=grids,
            )
            for metric, grids in results.items()
        ),
        Section(
            "fairness",
            "Accuracy against fairness",
            "A point for each set-up and ratio, less those that predict one class.",
            figures.accuracy_against_fairness(study),
        ),
        Section(
            "groups",
            "Scores and gain by group",
            "Each dataset's best set-up at its middle ratio, first seed. Groups of under 10 are merged or withheld.",
            figures.groups(study),
            [tables.plain("groups", "By group", groups)] if len(groups) else [],
        ),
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
        Section("time", "Time", "", figures.time(study)),
    ]
    sections = [section for section in sections if section.figure or section.tables]
    sentences = findings(study, ranked)
    _write(study, sections, sentences, folder)
    return sentences


def _write(study: Study, sections: list[Section], sentences: list[str], folder: Path) -> None:
    for part in ("tables", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    earlier = _parts(folder)
    write_csv(study.table_of_runs(), folder / "runs.csv")
    for section in sections:
        for grid in section.tables:
            write_csv(grid.numbers, folder / "tables" / f"{grid.name}.csv")
            (folder / "tables" / f"{grid.name}.tex").write_text(grid.latex(), encoding="utf-8")
        if section.figure:
            for kind in ("pdf", "svg"):
                content = rendered(section.figure, kind)
                (folder / "figures" / f"{section.name}.{kind}").write_bytes(content)
            section.image = base64.b64encode(content).decode()
    template = jinja2.Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
    credits = sorted({run.tags["data.credit"] for run in study.runs["run"] if "data.credit" in run.tags})
    faults = sorted({run.tags["method.known_fault"] for run in study.runs["run"] if "method.known_fault" in run.tags})
    with replacing(folder / "index.html") as partial:
        page = template.render(study=study, sections=sections, findings=sentences, credits=credits, faults=faults)
        partial.write_text(page, encoding="utf-8")
    for file in earlier - _parts(folder):  # or another study's table would pass for this one's
        file.unlink(missing_ok=True)


def _parts(folder: Path) -> set[Path]:
    """The tables and figures that the report in `folder` names. Any other file there is the user's."""
    index = folder / "index.html"
    page = index.read_text(encoding="utf-8", errors="replace") if index.exists() else ""
    if ": fewlabel report</title>" not in page:
        return set()
    grids = re.findall(r'<code class="note">(\w+)</code></summary>', page)
    images = re.findall(r'<h2 id="(\w+)">.*\n.*\n<img ', page)
    return {folder / "tables" / f"{name}.{kind}" for name in grids for kind in ("csv", "tex")} | {
        folder / "figures" / f"{name}.{kind}" for name in images for kind in ("pdf", "svg")
    }
