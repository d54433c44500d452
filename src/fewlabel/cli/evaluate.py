"""Say how right a list was, once the outcomes are known. Several lists are compared on the same students."""

import argparse
from pathlib import Path

from fewlabel.cli import console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("lists", metavar="LIST", type=Path, nargs="+", help="as predict wrote it; the first is the one to beat")
    add("outcomes", metavar="OUTCOMES", type=Path, help="a table of ids and outcomes, or a course folder that has one")
    add("--positive", metavar="CLASS", action="append", required=True, help="such as dropout, or Fail,Withdrawn")
    add("--top", metavar="K", type=int, help="by default 50, or a fifth of a smaller class")
    add("--by", metavar="COLUMN", action="append", default=[], help="groups; by default the protected attributes")
    add("--target", metavar="COLUMN", help="the column of outcomes, where that is in doubt")
    add("--id", metavar="COLUMN", help="the outcomes' column of ids, where that is in doubt")
    add("--pass-mark", metavar="MARK", type=float, help="turns marks into fail and pass")
    add("--only-positives", action="store_true", help="a listed student without an outcome did not have that one")
    add("--course", metavar="FOLDER", type=Path, help="for the simple rules, if the outcomes are not in it")
    add("--week", metavar="N", type=int, help="for the simple rules, if the list is a CSV file")
    add("--log", action="store_true", help="log the aggregates to the version of the model that made each list")
    add("--model", metavar="URI", help="that version, if the list is a CSV file")


def run(options: argparse.Namespace) -> None:
    from fewlabel.lists.checking import check_lists
    from fewlabel.lists.truth import OutcomeOptions

    reading = OutcomeOptions(options.positive, options.target, options.id, options.pass_mark, options.only_positives)
    checked = check_lists(
        options.lists,
        options.outcomes,
        reading,
        top=options.top,
        by=options.by,
        course=options.course,
        week=options.week,
    )
    console.say(repr(checked))
    if options.log or options.model:
        from fewlabel.tracking.evaluations import log_evaluation
        from fewlabel.tracking.store import Store

        for uri in log_evaluation(Store(options.tracking_uri), checked, options.model):
            console.say(f"Logged to {uri}.")
