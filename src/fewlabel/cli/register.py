"""Register each dataset's best run as models:/NAME@champion."""

import argparse
import re
from typing import TYPE_CHECKING

from fewlabel.cli import console
from fewlabel.errors import UserError

if TYPE_CHECKING:
    from fewlabel.experiment.champion import RegisteredModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="NAME", help="by default, that of the latest run")
    parser.add_argument("--metric", metavar="KEY", help="by default f1_macro, and roc_auc for your own data")
    parser.add_argument(
        "--max", type=_limit, action="append", default=[], metavar="KEY=VALUE", help="such as eo_diff=0.1"
    )
    parser.add_argument("--name", help="by default the dataset's; with several datasets, NAME-DATASET")
    parser.add_argument("--ratio", type=float, help="by default the highest that a semi-supervised run has")
    parser.add_argument("--replace", action="store_true", help="replace the champion even if it is better")


def _limit(text: str) -> tuple[str, float]:
    if not (match := re.fullmatch(r"(\w+)=(\d*\.?\d+)", text)):
        raise argparse.ArgumentTypeError(f"write KEY=NUMBER, such as eo_diff=0.1, not '{text}'")
    return match[1], float(match[2])


def run(options: argparse.Namespace) -> None:
    from fewlabel.experiment.champion import register
    from fewlabel.tracking.runs import Run, finished_runs
    from fewlabel.tracking.store import Store

    store = Store(options.tracking_uri)
    experiment = store.chosen_experiment(options.experiment)
    by_dataset: dict[str, list[Run]] = {}
    runs = finished_runs(store, experiment)
    # A table and a course share the experiment `own_data`, but a name that is given is for the one just trained.
    if options.name is not None and {run.params["dataset"] for run in runs} == {"file", "course"}:
        runs = [run for run in runs if run.params["dataset"] == runs[-1].params["dataset"]]
    for run in runs:
        by_dataset.setdefault(run.params["dataset.name"], []).append(run)
    problems = []
    for dataset, runs in by_dataset.items():
        name = re.sub(r"^\W|[^\w .-]", "_", dataset)
        if options.name is not None:
            name = f"{options.name}-{name}" if len(by_dataset) > 1 else options.name
        try:
            model = register(
                runs,
                name=name,
                metric=options.metric,
                limits=dict(options.max),
                ratio=options.ratio,
                replace=options.replace,
            )
        except UserError as error:
            problems.append(f"{dataset}: {error}")
            continue
        console.say(_summary(model, dataset, len(runs), experiment))
    if problems:
        raise UserError("\n".join(problems))


def _summary(model: RegisteredModel, dataset: str, n_runs: int, experiment: str) -> str:
    best, metric = model.comparison.best(), model.comparison.metric
    label = f"{dataset} (SIMULATED data)" if best.simulated else dataset
    tested = f"{best.metrics['folds']:.0f} folds" if best.metrics["folds"] > 1 else "one test set"
    compared = (
        f"{label}: compared {len(model.comparison.runs)} of {n_runs} runs in '{experiment}' by {metric} "
        f"(data {best.tags['data.fingerprint']}, {tested}, "
        f"{best.budget_kind} {best.budget:g}, seed {best.params['seed']})."
    )
    if model.stayed_because is None:
        result = f"is now version {model.version}: {best.name}, {metric} {best.metrics[metric]:.3f}."
    else:
        result = f"stays: {model.run.name}. {model.stayed_because} --replace overrules that."
    return f"{compared}\n  models:/{model.name}@champion {result}"
