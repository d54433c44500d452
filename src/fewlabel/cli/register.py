"""Register each dataset's best run as models:/NAME@champion."""

import argparse
import re

from fewlabel import console
from fewlabel.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="NAME", help="by default, that of the latest run")
    parser.add_argument("--metric", metavar="KEY", help="by default f1_macro, and roc_auc for dataset=file")
    parser.add_argument(
        "--max", type=_limit, action="append", default=[], metavar="KEY=VALUE", help="such as eo_diff=0.1"
    )
    parser.add_argument("--name", help="by default the dataset's; with several datasets, NAME-DATASET")
    parser.add_argument("--ratio", type=float, help="by default the highest that a semi-supervised run has")


def _limit(text: str) -> tuple[str, float]:
    if not (match := re.fullmatch(r"(\w+)=(\d*\.?\d+)", text)):
        raise argparse.ArgumentTypeError(f"write KEY=NUMBER, such as eo_diff=0.1, not '{text}'")
    return match[1], float(match[2])


def run(options: argparse.Namespace) -> None:
    if options.name is not None and not re.fullmatch(r"[\w][\w .-]*", options.name):
        raise UserError(f"--name may have letters, digits, spaces, dots, - and _, got '{options.name}'.")

    from fewlabel.report.card import model_card
    from fewlabel.tracking.choice import Contest
    from fewlabel.tracking.registry import ALIAS, champion, crown
    from fewlabel.tracking.runs import KIND_TAG, Run, read_details, read_runs
    from fewlabel.tracking.store import Store

    store = Store()
    experiment = store.chosen_experiment(options.experiment)
    by_dataset: dict[str, list[Run]] = {}
    for run in read_runs(store, experiment):
        if run.tags[KIND_TAG] != "trial":
            by_dataset.setdefault(re.sub(r"[^\w .-]", "_", run.params["dataset.name"]), []).append(run)
    if not by_dataset:
        raise UserError(f"The experiment '{experiment}' has no finished runs.")
    problems = []
    for dataset, runs in by_dataset.items():
        name = f"{options.name}-{dataset}" if options.name and len(by_dataset) > 1 else options.name or dataset
        try:
            contest = Contest.among(runs, options.metric, dict(options.max), options.ratio)
            best, holder, metric = contest.winner(), champion(store, name), contest.metric
        except UserError as error:
            problems.append(f"{dataset}: {error}")
            continue
        console.say(
            f"{dataset}{' (SIMULATED data)' * best.simulated}: compared {len(contest.runs)} of {len(runs)} runs in "
            f"'{experiment}' by {metric} (data {best.tags['data.fingerprint']}, {best.metrics['folds']:.0f} folds, "
            f"ratio {best.params['labeled_ratio']}, seed {best.params['seed']})."
        )
        if holder and contest.keeps_title(holder, best):
            console.say(f"  models:/{name}@{ALIAS} stays: {holder.name}. No run here beats it.")
            continue
        version = crown(store, name, best, model_card(name, best, read_details(store, [best])[0], contest))
        console.say(
            f"  models:/{name}@{ALIAS} is now version {version}: {best.name}, {metric} {best.metrics[metric]:.3f}."
        )
    if problems:
        raise UserError("\n".join(problems))
