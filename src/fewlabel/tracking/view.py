"""The table of runs that MLflow's UI opens on."""

import json

from mlflow.exceptions import MlflowException

from fewlabel.tracking.store import Store

_KEY = "fewlabel"
_SCORES = ("f1_macro", "no_pool_f1_macro", "roc_auc", "accuracy", "pooled_eo_diff")
_SETTINGS = ("dataset", "method", "classifier", "generator", "labeled_ratio")


def runs_page(store: Store, experiment_id: str) -> str:
    """The address, within the UI, of a saved view: the scores, best first, and the main settings."""
    view = {
        "orderByKey": "metrics.`f1_macro`",
        "orderByAsc": False,
        "selectedColumns": [f"metrics.`{name}`" for name in _SCORES] + [f"params.`{name}`" for name in _SETTINGS],
    }
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    try:
        store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{_KEY}", json.dumps(view))
    except MlflowException:  # the store is read-only
        return page
    return f"{page}&viewStateShareKey={_KEY}"
