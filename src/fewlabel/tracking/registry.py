"""The champion of each registered model."""

import json
import re
from typing import NamedTuple

from mlflow.exceptions import MlflowException

from fewlabel.tracking.local import logged_model_of
from fewlabel.tracking.models import (
    CARD_FILE,
    CARRIED_TAGS,
    bundle_code,
    downloaded,
    is_absent,
    log_model,
)
from fewlabel.tracking.runs import MODEL_TAG, Run
from fewlabel.tracking.store import Store, add_or_update

ALIAS = "champion"
_SIMULATED = "Trained on SIMULATED data."
_OUR_DESCRIPTION = rf"|{re.escape(_SIMULATED)}|From the run \w+\."  # any other is the user's, and stays


class Version(NamedTuple):
    number: int
    run: Run


def champion(store: Store, name: str) -> Version | None:
    """None if the name has no champion, or one that fewlabel did not train."""
    with store.reporting():
        try:
            version = store.client.get_model_version_by_alias(name, ALIAS)
            run = Run.of(store.client.get_run(version.run_id), store)
        except MlflowException as error:
            if not is_absent(error):
                raise
            return None
    return Version(int(version.version), run) if MODEL_TAG in run.tags else None


def register_champion(store: Store, name: str, run: Run, card: str, holder: Version | None) -> Version:
    """Register the run's model, with its code and its card, as a new version, and give that the alias."""
    client = store.client
    with downloaded(store, run.tags[MODEL_TAG]) as folder:
        bundle_code(folder)
        (folder / CARD_FILE).write_text(card, encoding="utf-8")
        label = f"{name}-simulated-registered" if run.simulated else f"{name}-registered"
        model_id = log_model(store, run, label, folder).removeprefix("models:/")
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        tags = {tag: run.tags[tag] for tag in CARRIED_TAGS}
        # The files' location, since MLflow would look a `models:/` source up in its process-wide store.
        source = client.get_logged_model(model_id).artifact_location
        created = client.create_model_version(name, source, run.id, tags, description=card[:5000], model_id=model_id)
        # Of several commands that register this run at once, the first one's version stays.
        since = range(holder.number + 1 if holder else 1, int(created.version))
        twins = [int(one.version) for one in client.search_model_versions(f"run_id = '{run.id}'") if one.name == name]
        if first := min(set(twins) & set(since), default=None):
            client.delete_model_version(name, created.version)
            client.delete_logged_model(model_id)
            add_or_update(client.set_registered_model_alias, name, ALIAS, str(first))
            return Version(first, run)
        if re.fullmatch(_OUR_DESCRIPTION, client.get_registered_model(name).description or ""):
            client.update_registered_model(name, _SIMULATED if run.simulated else f"From the run {run.id}.")
        add_or_update(client.set_registered_model_tag, name, "data.simulated", tags["data.simulated"])
        # Only by this tag does the UI know that a logged model is registered.
        versions = {"mlflow.modelVersions": json.dumps([{"name": name, "version": int(created.version)}])}
        for logged in (model_id, run.tags[MODEL_TAG].removeprefix("models:/")):
            add_or_update(client.set_logged_model_tags, logged, versions)
        add_or_update(client.set_registered_model_alias, name, ALIAS, created.version)
    return Version(int(created.version), run)


def complete_versions(store: Store) -> None:
    """Give a version that was registered in MLflow's UI its card, and its mark of simulated data."""
    client = store.client
    with store.reporting():
        for version in client.search_model_versions():
            if "data.simulated" in version.tags or not (model_id := logged_model_of(version.source)):
                continue
            try:
                tags = client.get_run(client.get_logged_model(model_id).source_run_id).data.tags
            except MlflowException:  # not one of ours, or deleted
                continue
            if "data.simulated" not in tags:
                continue
            if not version.description:
                with downloaded(store, f"models:/{model_id}") as folder:
                    card = (folder / CARD_FILE).read_text(encoding="utf-8") if (folder / CARD_FILE).exists() else ""
                mark = _SIMULATED if tags["data.simulated"] == "true" else ""
                client.update_model_version(version.name, version.version, card[:5000] or mark)
            for tag in CARRIED_TAGS:
                client.set_model_version_tag(version.name, version.version, tag, tags[tag])
