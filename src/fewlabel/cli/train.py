"""Run one experiment, or with -m a sweep.

  fewlabel train -m dataset=cert,student method=rasco,cobc
  fewlabel train dataset=file dataset.path=course.xlsx dataset.target=Outcome dataset.positive=dropout
  fewlabel train -m experiment=tvae_ssl dataset=mba_kaggle

Groups: dataset, method, classifier, generator, fairness, experiment. --options lists their options.
Keys: labeled_ratio, seed, n_jobs, force, cv.folds, generator.ratio, tracking.experiment and more. --cfg shows all.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabel.cli import console
from fewlabel.errors import UserError

if TYPE_CHECKING:
    from fewlabel.config.command import Command
    from fewlabel.config.planner import PlannedRun

_INFO_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE")
    add("-m", "--multirun", action="store_true", help="run every combination of the listed values")
    add("-cd", "--config-dir", type=Path, action="append", default=[], metavar="DIR", help="your own options")
    add("-cp", "--config-path", type=Path, metavar="DIR", help="your own configs, before the built-in ones")
    add("-cn", "--config-name", default="config", metavar="NAME", help="your own primary config")
    add("-c", "--cfg", nargs="?", const="job", choices=["job", "hydra", "all"], help="print each run's config")
    add("--resolve", action="store_true", help="with --cfg, fill in interpolations")
    add("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    add("-i", "--info", nargs="?", const="all", choices=_INFO_TOPICS, help="print how Hydra composes the first run")
    add("--options", action="store_true", help="list every group's options")


def run(options: argparse.Namespace) -> None:
    from fewlabel.cli.results import Printer
    from fewlabel.config.command import commands_of
    from fewlabel.config.composer import open_composer
    from fewlabel.experiment.run_config import GROUPS

    if (options.resolve or options.package) and not options.cfg:
        raise UserError("--resolve and --package go with --cfg.")
    # A `_target_` of the user's own may live in the working folder or beside their configs.
    folders = [Path.cwd(), *options.config_dir, options.config_path]
    sys.path += [str(folder.resolve()) for folder in folders if folder]

    with open_composer(options.config_dir, options.config_name, options.config_path) as composer:
        if options.options:
            for group in (*GROUPS, "experiment"):
                console.say(f"{group}: {', '.join(composer.options(group))}")
            return
        printer = Printer(options.command_line)
        for command in commands_of(
            options.overrides, composer, printer, multirun=options.multirun, store_uri=options.tracking_uri
        ):
            if options.info:
                console.say(composer.info(options.info, command.overrides(command.runs[0])))
            elif options.cfg:
                for planned in command.runs:
                    console.say(_config_text(command, planned, options))
            else:
                command.run()
    if printer.problems:
        raise UserError("\n".join(printer.problems))


def _config_text(command: Command, planned: PlannedRun, options: argparse.Namespace) -> str:
    import yaml

    shown: Any = {}
    if options.cfg != "job":
        shown |= command.hydra_settings(planned, resolve=options.resolve)
    if options.cfg != "hydra":
        shown |= planned.resolved if options.resolve else planned.composed
    for key in options.package.split(".") if options.package not in (None, "_global_") else []:
        if not isinstance(shown, dict) or key not in shown:
            raise UserError(f"--package: the config has no '{options.package}'.")
        shown = shown[key]
    lines = [f"--- # {planned.config.name()}"]
    lines += [f"# {group} is not used: the method {why}" for group, why in planned.unused.items()]
    return "\n".join([*lines, yaml.safe_dump(shown, allow_unicode=True, sort_keys=False).removesuffix("...\n")])
