"""From a cell's config to its table and its estimator."""

import functools
import json
from typing import Any

from hydra.utils import get_object, instantiate

from fewlabel.data.spec import DatasetSpec
from fewlabel.data.splits import Fold, Protocol, make_folds
from fewlabel.data.table import Table, load_table
from fewlabel.errors import UserError
from fewlabel.experiment.composer import Config
from fewlabel.methods.supervised import Supervised
from fewlabel.recipe.classifier import FewLabelClassifier
from fewlabel.trees import RandomForest


def table_of(config: Config) -> Table:
    return _table(json.dumps(config["dataset"]))


@functools.lru_cache(maxsize=16)
def _table(dataset: str) -> Table:
    try:
        spec = DatasetSpec(**json.loads(dataset))
    except TypeError as error:
        raise UserError(f"The dataset has a key that means nothing: {error}") from error
    return load_table(spec)


def forget_tables() -> None:
    """Files may have changed since an earlier sweep of this process."""
    _table.cache_clear()


def folds_of(config: Config) -> list[Fold]:
    return make_folds(table_of(config), Protocol(**config["cv"]), config["labeled_ratio"], config["seed"])


def build(config: Config, group: str) -> Any:
    """The object that a group's option describes, or None for `none`."""
    settings = dict(config[group])
    if not settings:
        return None
    try:
        if "_target_" in repr(list(settings.values())):  # parts of its own, such as a pipeline's steps
            return instantiate(settings, _convert_="all")
        return get_object(settings.pop("_target_"))(**settings)
    except Exception as error:
        raise UserError(f"Cannot make the {group}: {' '.join(str(error).split())}") from error


def check_recipe(config: Config) -> None:
    """Refuse wrong settings before any run starts."""
    for group in ("method", "classifier", "generator", "fairness"):
        part = build(config, group)
        # Ours have the first; scikit-learn's own, the second.
        check = getattr(part, "check_parameters", None) or (
            part._validate_params if hasattr(part, "_parameter_constraints") else None
        )
        try:
            if check:
                check()
        except ValueError as error:
            raise UserError(str(error) if str(error).startswith(group) else f"{group}: {error}") from error
    if config["fairness"] and not config["dataset"]["sensitive"]:
        raise UserError("Fairness needs groups. Name their column with dataset.sensitive.")


def estimator_of(config: Config, table: Table, seed: int) -> FewLabelClassifier:
    method = build(config, "method")
    if config["classifier"]:
        method.set_params(estimator=build(config, "classifier"))
    if getattr(method, "views", ...) is None:
        method.set_params(views=table.views)
    return FewLabelClassifier(
        method,
        build(config, "generator"),
        build(config, "fairness"),
        positive=table.schema.positive,
        prevalence=table.spec.prevalence,
        flag_missing=table.spec.flag_missing,
        random_state=seed,
    )


def control_of(config: Config, table: Table, seed: int) -> FewLabelClassifier:
    """The run's classifier, or a forest if it has none, on the labelled rows alone."""
    method = Supervised(build(config, "classifier") if config["classifier"] else RandomForest())
    return FewLabelClassifier(
        method, positive=table.schema.positive, flag_missing=table.spec.flag_missing, random_state=seed
    )
