"""Run one experiment, or with -m a sweep.

  fewlabel train -m dataset=cert,student method=rasco,cobc
  fewlabel train dataset=file dataset.path=course.xlsx dataset.target=Outcome dataset.positive=dropout
  fewlabel train -m experiment=tvae_ssl dataset=mba_kaggle

Groups: dataset, method, classifier, generator, fairness, experiment. --options lists their options.
Keys: labeled_ratio, seed, n_jobs, force, cv.folds, generator.ratio, tracking.experiment and more. --cfg shows all.
"""

import argparse
import os
import sys
from pathlib import Path

from fewlabel import console
from fewlabel.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("-m", "--multirun", action="store_true", help="run every combination of the listed values")
    parser.add_argument(
        "-cd",
        "--config-dir",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a folder of your own options",
    )
    parser.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"], help="print each run's config and stop")
    parser.add_argument("--options", action="store_true", help="list every group's options and stop")


def run(options: argparse.Namespace) -> None:
    from hydra._internal.callbacks import Callbacks
    from hydra.core.hydra_config import HydraConfig
    from hydra.core.plugins import Plugins
    from hydra.types import HydraContext, RunMode

    from fewlabel.experiment.composer import GROUPS, open_composer
    from fewlabel.experiment.overrides import grid_of

    taken: dict[str, str] = {}
    for_hydra: list[str] = []
    for_runs: list[str] = []
    for argument in options.overrides:
        key = argument.partition("=")[0].lstrip("+")
        if key in ("experiment", "tracking.uri"):
            taken[key] = argument.partition("=")[2]
        else:
            (for_hydra if key.startswith(("hydra.", "hydra/")) else for_runs).append(argument)
    # The address may hold a password, so it travels in the environment and never enters a config.
    if uri := grid_of([f"tracking.uri={taken.get('tracking.uri', '')}"], sweep=False)["tracking.uri"][0]:
        os.environ["MLFLOW_TRACKING_URI"] = uri
    if not any(argument.startswith("hydra/launcher=") and "basic" not in argument for argument in for_hydra):
        for_hydra = ["hydra.sweep.dir=.", "hydra.sweep.subdir=.", *for_hydra]  # a local sweep has no logs to keep
    # A `_target_` of the user's own may live in the working folder or beside their configs.
    sys.path += [str(folder.resolve()) for folder in (Path.cwd(), *options.config_dir)]

    with open_composer(options.config_dir, taken.get("experiment")) as composer:
        if options.options:
            for group in (*GROUPS, "experiment"):
                console.say(f"{group}: {', '.join(composer.options(group))}")
            return
        config = composer.hydra_config(for_hydra)
        if config.tracking.uri and not uri:
            os.environ["MLFLOW_TRACKING_URI"] = config.tracking.uri
        config.hydra.mode = RunMode.MULTIRUN if options.multirun or "experiment" in taken else RunMode.RUN
        HydraConfig.instance().set_config(config)
        if "fewlabel_sweepers" not in config.hydra.sweeper._target_:
            raise UserError("Choose hydra/sweeper from: grid, optuna.")
        context = HydraContext(composer.loader, Callbacks(config))
        sweeper = Plugins.instance().instantiate_sweeper(
            hydra_context=context, task_function=lambda _: None, config=config
        )
        (sweeper.show if options.cfg else sweeper.sweep)(for_runs)  # type: ignore[attr-defined]
