"""Write a study's report: one HTML page, with its tables as CSV and LaTeX and its figures as SVG and PDF."""

import argparse
from pathlib import Path

from fewlabel.cli import console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="NAME", help="by default, that of the latest run")
    parser.add_argument("--metric", metavar="KEY", default="f1_macro", help="of the findings; by default f1_macro")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True)


def run(options: argparse.Namespace) -> None:
    from fewlabel import api

    report = api.report(
        out=options.out, experiment=options.experiment, metric=options.metric, store=options.tracking_uri
    )
    console.say("\n".join([*report.findings, f"The report on '{report.experiment}' is {report.page}"]))
