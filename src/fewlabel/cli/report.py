"""Write a study's report: one HTML page, with its tables as CSV and LaTeX and its figures as SVG and PDF."""

import argparse
from pathlib import Path

from fewlabel import console
from fewlabel.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="NAME", help="by default, that of the latest run")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)


def run(options: argparse.Namespace) -> None:
    from fewlabel.report.page import write_report
    from fewlabel.report.study import Study
    from fewlabel.tracking.runs import KIND_TAG, read_details, read_runs
    from fewlabel.tracking.store import Store

    store = Store()
    experiment = store.chosen_experiment(options.experiment)
    runs = [run for run in read_runs(store, experiment) if run.tags[KIND_TAG] != "trial"]
    if not runs:
        raise UserError(f"The experiment '{experiment}' has no finished runs.")
    findings = write_report(Study(experiment, runs, read_details(store, runs)), options.out)
    console.say("\n".join([*findings, f"The report on '{experiment}' is {options.out / 'index.html'}"]))
