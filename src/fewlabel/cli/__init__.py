"""The `fewlabel` command. A command's file imports what is heavy only when it runs, so --help is instant."""

import argparse
import atexit
import gc
import shlex
import sys
from collections.abc import Sequence
from typing import NoReturn

from fewlabel import __version__
from fewlabel.cli import console, evaluate, predict, register, report, rerun, train, ui
from fewlabel.errors import UserError

_COMMANDS = {
    "train": train,
    "ui": ui,
    "report": report,
    "register": register,
    "predict": predict,
    "evaluate": evaluate,
    "rerun": rerun,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _parse(arguments: list[str]) -> argparse.Namespace:
    top = _Parser(prog="fewlabel", description="Predict student outcomes when few are known.")
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True)
    parsers = {}
    for name, module in _COMMANDS.items():
        text = str(module.__doc__)
        parser = parsers[name] = commands.add_parser(
            name, help=text.splitlines()[0], description=text, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        module.add_arguments(parser)
        parser.add_argument(
            "--tracking-uri", metavar="URI", help="the store; else MLFLOW_TRACKING_URI, else mlruns/mlflow.db"
        )
        parser.set_defaults(run=module.run, command_line=shlex.join(["fewlabel", *arguments]))
    if arguments and arguments[0] in parsers:  # so that -m may stand anywhere among the overrides
        return parsers[arguments[0]].parse_intermixed_args(arguments[1:])
    return top.parse_args(arguments or ["--help"])


def _collect_less() -> None:
    """The libraries load a million objects. Searching them for cycles, also at exit, took a third of a command."""
    # Only full searches become rare: pandas' `.str` leaves whole columns in young cycles.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # Triton, which a CUDA build of torch loads, prints a page about leaks if its objects are not collected.
    if "triton" not in sys.modules:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    _collect_less()
    console.quiet_libraries()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a Greek column name must not stop a console that lacks Greek
    try:
        options = _parse(list(sys.argv[1:] if arguments is None else arguments))
        options.run(options)
    except (UserError, OSError) as error:
        console.say(f"Error: {error}", sys.stderr)
        return 1
    except KeyboardInterrupt:
        console.say("Stopped. What had finished is kept, and the same sweep picks up from there.", sys.stderr)
        return 130
    return 0
