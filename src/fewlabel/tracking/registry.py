"""The champion of each registered model."""

from mlflow.exceptions import MlflowException

from fewlabel.tracking.models import bundle_code, downloaded, log_model
from fewlabel.tracking.runs import MODEL_TAG, Run
from fewlabel.tracking.store import Store

ALIAS = "champion"


def champion(store: Store, name: str) -> Run | None:
    with store.reporting():
        try:
            version = store.client.get_model_version_by_alias(name, ALIAS)
            run = Run.of(store.client.get_run(version.run_id))
        except MlflowException as error:
            if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise
            return None
    return run if MODEL_TAG in run.tags else None


def crown(store: Store, name: str, run: Run, card: str) -> str:
    """Register the run's model, with its code and its card, as the champion. Returns the version."""
    client = store.client
    with downloaded(store, run.tags[MODEL_TAG]) as folder:
        bundle_code(folder)
        (folder / "model_card.md").write_text(card, encoding="utf-8")
        source = log_model(store, run.experiment_id, run.id, f"{name}{'-simulated' * run.simulated}-registered", folder)
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        tags = {tag: run.tags[tag] for tag in ("data.simulated", "data.fingerprint")}
        version = client.create_model_version(
            name, source, run.id, tags, description=card[:5000], model_id=source.removeprefix("models:/")
        ).version
        client.update_registered_model(
            name, "Trained on SIMULATED data." if run.simulated else f"From the run {run.id}."
        )
        client.set_registered_model_tag(name, "data.simulated", tags["data.simulated"])
        client.set_registered_model_alias(name, ALIAS, version)
    return str(version)
