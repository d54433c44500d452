"""Logging how right a model's list was. No id, group or file name goes into the store."""

import time

from mlflow.entities import Metric

from fewlabel.errors import UserError
from fewlabel.lists.evaluation import Evaluation
from fewlabel.tracking.local import logged_model_of
from fewlabel.tracking.models import finding, registered_version
from fewlabel.tracking.runs import KIND_TAG
from fewlabel.tracking.store import Store


def log_evaluation(store: Store, checked: Evaluation, uri: str | None = None) -> list[str]:
    """Each list gets a run, and its model's version a tag and the metrics. Returns the versions' addresses."""
    if uri and len(checked.origins) > 1:
        raise UserError("A model can be named for one list only.")
    client, versions = store.client, {}
    for name, origin in checked.origins.items():
        if not uri and origin.get("model") == "starter" and len(checked.origins) > 1:
            continue
        if origin.get("is_part"):
            raise UserError(f"{name} is one tutor's part. Log the list of the whole class.")
        is_registered = "version" in origin and origin["model"] != "starter"
        address = uri or (f"models:/{origin['model']}/{origin['version']}" if is_registered else "")
        with finding(store, address):
            if not (found := registered_version(store, address)):
                raise UserError(
                    f"{name} names no registered model to log to. Give one, such as models:/course/1, as the model."
                )
            versions[name] = client.get_model_version(*found)

    with store.reporting():
        for name, version in versions.items():
            line, origin = checked.scores.loc[name].dropna(), checked.origins[name]
            line = line[~line.index.str.startswith("auc_gain")]  # which is about another list too
            as_of = origin.get("day") or origin.get("made") or time.strftime("%Y-%m-%d")
            experiment_id = client.get_run(version.run_id).info.experiment_id
            title = f"{version.name} version {version.version}: the list of {as_of}"
            run_id = client.create_run(experiment_id, tags={KIND_TAG: "evaluation"}, run_name=title).info.run_id
            now, step = int(time.time() * 1000), int(str(origin.get("week", 0)))
            model_id = logged_model_of(version.source)
            metrics = [Metric(f"list_{key}", float(value), now, step, model_id) for key, value in line.items()]
            client.log_batch(run_id, metrics)
            client.set_terminated(run_id)
            auc = f"; ROC AUC {line['roc_auc']:.3f}" if "roc_auc" in line else ""
            words = f"{line['found']:.0f} of the top {line['k']:.0f} had {origin['outcome']}"
            words += f", against {line['by_chance']:.0f} at random{auc}"
            client.set_model_version_tag(version.name, version.version, f"list.{as_of}", words)
    return [f"models:/{version.name}/{version.version}" for version in versions.values()]
