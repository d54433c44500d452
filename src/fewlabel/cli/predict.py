"""Rank a file's rows by their score for the positive class, with reasons."""

import argparse
from pathlib import Path

from fewlabel import params
from fewlabel.cli import console
from fewlabel.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="such as models:/course@champion, or a model's folder")
    parser.add_argument("file", metavar="FILE", type=Path, help="CSV, TSV, xlsx or Parquet")
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help=".xlsx, .csv or .parquet")
    parser.add_argument("--top", metavar="K", type=int, help="only the first K rows")


def run(options: argparse.Namespace) -> None:
    params.whole("--top", options.top, 1, optional=True)
    params.one_of("The ending of --out", options.out.suffix.lower(), ".xlsx", ".csv", ".parquet")
    if not options.file.is_file():
        raise UserError(f"There is no file '{options.file}'.")
    if options.out.exists() and (options.out.is_dir() or options.out.samefile(options.file)):
        raise UserError(f"--out {options.out} is the input file or a folder. Choose another name.")

    from fewlabel import api
    from fewlabel.lists.writing import write_list

    ranked = api.predict(options.model, options.file, top=options.top, store=options.tracking_uri)
    write_list(ranked, options.out)
    console.say(f"Wrote {len(ranked):,} of {ranked.attrs['rows']:,} rows to {options.out}.")
    console.say("\n".join(ranked.attrs["notes"]))
