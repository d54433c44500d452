"""Run a stored run again from its id, and say whether the scores are the same."""

import argparse
import sys
from pathlib import Path

from fewlabel.cli import console
from fewlabel.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_id", metavar="RUN_ID", help="as in MLflow's UI, or in a report's runs.csv")
    add("--data", metavar="PATH", help="where its file or course folder is now")
    add("-cd", "--config-dir", type=Path, action="append", default=[], metavar="DIR", help="where your own code is")


def run(options: argparse.Namespace) -> None:
    from fewlabel.cli.results import Printer
    from fewlabel.config.rerun import rerun
    from fewlabel.tracking.store import RERUNS, Store

    sys.path += [str(folder.resolve()) for folder in [Path.cwd(), *options.config_dir]]
    repeat = rerun(Store(options.tracking_uri), options.run_id, options.data, Printer(options.command_line))
    console.say(f"The new run is {repeat.run.id}, in the experiment '{RERUNS}'.")
    if len(repeat.differing):
        console.say(repeat.differing.head(20).to_string(float_format="{:.4f}".format))
        causes = f" These tags differ too: {', '.join(repeat.changed)}." if repeat.changed else ""
        raise UserError(f"{len(repeat.differing)} of {len(repeat.scores)} scores differ.{causes}")
    console.say(f"All {len(repeat.scores)} scores are the same.")
