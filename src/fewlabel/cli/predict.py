"""Rank a file's rows by their score for the positive class, with reasons."""

import argparse
import functools
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel.cli import console
from fewlabel.errors import reworded

if TYPE_CHECKING:
    from fewlabel.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="such as models:/course@champion, a model's folder, or starter")
    parser.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, xlsx or Parquet; or a course folder")
    parser.add_argument("--week", metavar="N", type=int, help="for a course; by default its last active week")
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help=".xlsx, .html, .csv or .parquet")
    parser.add_argument("--top", metavar="K", type=int, help="only the first K rows")
    add = functools.partial(parser.add_argument, action="append", default=[])
    add("--carry", metavar="COLUMN", help="a column of the file or the roster to put on the list, such as Name")
    parser.add_argument("--per", metavar="COLUMN", help="also write a list for each value, such as each tutor")
    parser.add_argument("--since", metavar="LIST", type=Path, help="mark what changed since this earlier list")
    parser.add_argument("--left", metavar="COLUMN", help="who has left, in a table; or such as Status=Withdrawn")
    add("--rename", metavar="NEW=OLD", help="a column's name in this file, and its name at training")
    add(
        "--unit",
        metavar="COLUMN=UNIT",
        help="settles a doubt: percent, fraction, points, seconds, minutes, hours or days",
    )
    add("--blank", metavar="COLUMN=NUMBER", help="what a blank in that column stands for")
    add("--accept", metavar="COLUMN", help="use a column although it is unlike the training rows'")
    add("--missing", metavar="TEXT", help="one more way of writing 'no value'")
    parser.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark, where the file leaves doubt")
    parser.add_argument("--encoding", metavar="NAME", help="such as cp1251, where the detected one is wrong")


def run(options: argparse.Namespace) -> None:
    from fewlabel.data.spec import pairs_of
    from fewlabel.lists.request import Request, make_list
    from fewlabel.lists.tables import TableOptions
    from fewlabel.reading.columns import Hints

    units, blank = pairs_of("--unit", options.unit), pairs_of("--blank", options.blank)
    hints = Hints(options.decimal, tuple(options.missing), units, blank, tuple(options.accept))
    table_options = TableOptions(hints, pairs_of("--rename", options.rename), options.encoding, options.left)
    request = Request(
        options.file, table_options, options.week, options.top, options.carry, options.per, options.since, options.out
    )
    model = None if options.model == "starter" and request.is_course else _load(options.model, options.tracking_uri)
    with reworded(_as_options):
        ranked, (_, *parts) = make_list(model, request)
    console.say(f"Wrote {len(ranked.rows):,} of {ranked.origin['students']:,} rows to {options.out}.")
    if parts:
        console.say(f"Wrote a list for each {options.per} into {parts[0].parent}: {len(parts):,} files.")
    console.say("\n".join(ranked.all_notes()))


def _load(uri: str, store_uri: str | None) -> Model:
    from fewlabel.tracking.local import local_model

    if model := local_model(uri, store_uri):
        return model
    from fewlabel.tracking.models import load_model

    return load_model(uri, store_uri)


def _as_options(text: str) -> str:
    """Messages name `train`'s keys, such as `dataset.missing=[EX]`. Here those are options."""
    text = text.replace("dataset.units", "dataset.unit").replace("dataset.decimal=", "--decimal ")
    text = re.sub(r"dataset\.(\w+)=\[(.*?)\](?=[.;])", lambda found: f"--{found[1]} {shlex.quote(found[2])}", text)
    return re.sub(r"dataset\.(encoding|rename|unit|blank|accept)\b", r"--\1", text)
