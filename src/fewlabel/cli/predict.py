"""Rank a file's rows by their score for the positive class, with reasons."""

import argparse
import functools
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel import params
from fewlabel.cli import console
from fewlabel.errors import UserError, reworded

if TYPE_CHECKING:
    import pandas as pd

_TABLE_OPTIONS = ["rename", "unit", "blank", "accept", "missing", "decimal", "encoding"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="such as models:/course@champion, a model's folder, or starter")
    parser.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, xlsx or Parquet; or a course folder")
    parser.add_argument("--week", metavar="N", type=int, help="for a course; by default its last active week")
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help=".xlsx, .csv or .parquet")
    parser.add_argument("--top", metavar="K", type=int, help="only the first K rows")
    add = functools.partial(parser.add_argument, action="append", default=[])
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
    params.whole("--top", options.top, 1, optional=True)
    params.one_of("The ending of --out", options.out.suffix.lower(), ".xlsx", ".csv", ".parquet")
    if not options.file.exists():
        raise UserError(f"There is no file or folder '{options.file}'.")
    if options.out.exists() and (options.out.is_dir() or options.out.samefile(options.file)):
        raise UserError(f"--out {options.out} is the input file or a folder. Choose another name.")

    from fewlabel.lists.writing import write_list

    is_course = options.file.is_dir()
    for name in _TABLE_OPTIONS if is_course else ["week"]:
        if getattr(options, name) not in (None, []):
            raise UserError(
                f"--{name} is for {'a table; a course has course.yaml' if is_course else 'a course folder'}."
            )
    ranked = _course_list(options) if is_course else _table_list(options)
    write_list(ranked, options.out)
    console.say(f"Wrote {len(ranked):,} of {ranked.attrs['rows']:,} rows to {options.out}.")
    console.say("\n".join(ranked.attrs["notes"]))


def _course_list(options: argparse.Namespace) -> "pd.DataFrame":
    from fewlabel.lists.courses import course_list

    if options.model == "starter":  # which needs no store, and so none of the time that MLflow takes to import
        return course_list(None, options.file, options.week, options.top)
    from fewlabel.tracking.models import load_model

    return course_list(load_model(options.model, options.tracking_uri), options.file, options.week, options.top)


def _table_list(options: argparse.Namespace) -> "pd.DataFrame":
    from fewlabel.data.spec import pairs_of
    from fewlabel.lists.ranking import ranked_list
    from fewlabel.reading.columns import Hints
    from fewlabel.tracking.models import load_model

    units, blank = pairs_of("--unit", options.unit), pairs_of("--blank", options.blank)
    hints = Hints(options.decimal, tuple(options.missing), units, blank, tuple(options.accept))
    model, rename = load_model(options.model, options.tracking_uri), pairs_of("--rename", options.rename)
    with reworded(_as_options):
        return ranked_list(model, options.file, hints, rename, options.encoding, options.top)


def _as_options(text: str) -> str:
    """Messages name `train`'s keys, such as `dataset.missing=[EX]`. Here those are options."""
    text = text.replace("dataset.units", "dataset.unit").replace("dataset.decimal=", "--decimal ")
    text = re.sub(r"dataset\.(\w+)=\[(.*?)\](?=[.;])", lambda found: f"--{found[1]} {shlex.quote(found[2])}", text)
    return re.sub(r"dataset\.(encoding|rename|unit|blank|accept)\b", r"--\1", text)
