"""Writing and reading runs. A run is marked finished last, so nothing half-written passes for one."""

import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from fewlabel.charts.reliability import reliability_svg
from fewlabel.files import write_csv
from fewlabel.generators.decoder import Decoder
from fewlabel.tracking.models import log_model, save_model
from fewlabel.tracking.store import Store

KEY_TAG = "fewlabel.key"
KIND_TAG = "fewlabel.kind"  # run; or from tuning: study, trial, holdout
PARENT_TAG = "mlflow.parentRunId"
MODEL_TAG = "model.uri"
DETAILS_FILE, GENERATOR_FILE = "details.json", "generator/tvae.npz"


@dataclass
class RunRecord:
    name: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    series: dict[str, list[float]]
    config: str
    details: dict[str, Any]
    classifier: bytes | None
    facts: dict[str, Any]
    decoder: Decoder | None


@dataclass
class Run:
    id: str
    name: str
    experiment_id: str
    artifact_uri: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]

    @classmethod
    def of(cls, run: Any) -> "Run":
        info, data = run.info, run.data
        return cls(
            info.run_id, info.run_name, info.experiment_id, info.artifact_uri, data.params, data.tags, data.metrics
        )

    @property
    def key(self) -> str:
        return self.tags[KEY_TAG]

    @property
    def simulated(self) -> bool:
        return self.tags["data.simulated"] == "true"

    @property
    def mostly_constant(self) -> bool:
        return 2 * self.metrics["constant_folds"] > self.metrics["folds"]

    @property
    def protocol(self) -> tuple[str, ...]:
        """Equal for runs whose scores can be set side by side, given the same ratio and seed."""
        return self.tags["data.fingerprint"], *(
            value for name, value in sorted(self.params.items()) if name.startswith("cv.")
        )


def write_run(store: Store, experiment: str, record: RunRecord) -> str:
    client, experiment_id = store.client, str(store.experiment_id(experiment, create=True))
    with store.reporting(), TemporaryDirectory() as scratch:
        artifacts, model = Path(scratch, "artifacts"), Path(scratch, "model")
        _write_artifacts(record, artifacts)
        if record.classifier:
            save_model(model, record.classifier, record.facts, record.params)
        tags = {name: value[:5000] for name, value in record.tags.items()}
        run_id = client.create_run(experiment_id, tags=tags, run_name=record.name[:250]).info.run_id
        try:
            uri = record.classifier and log_model(store, experiment_id, run_id, record.facts["name"], model)
            series = [
                (name, step, value) for name, values in record.series.items() for step, value in enumerate(values)
            ]
            params = [Param(name, value[:6000]) for name, value in record.params.items()]
            metrics = _metrics([(name, 0, value) for name, value in record.metrics.items()] + series)
            client.log_batch(run_id, metrics, params, [RunTag(MODEL_TAG, uri)] if uri else [])
            dataset = Dataset(record.facts["name"][:250], tags["data.fingerprint"], "code", '{"tags": {}}')
            client.log_inputs(run_id, [DatasetInput(dataset)])
            client.log_artifacts(run_id, str(artifacts))
            client.set_terminated(run_id)
        except BaseException:
            with suppress(Exception):  # if the store is gone, the next sweep clears up
                client.delete_run(run_id)
            raise
    return run_id


def _metrics(values: list[tuple[str, int, float]]) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, float(value), now, step) for name, step, value in values if not math.isnan(value)]


def _write_artifacts(record: RunRecord, folder: Path) -> None:
    details = record.details
    folder.mkdir()
    (folder / "config.yaml").write_text(record.config, encoding="utf-8")
    # Through a second parse, which turns NaN into the null that JSON has.
    strict = json.loads(json.dumps(details), parse_constant=lambda _: None)
    (folder / DETAILS_FILE).write_text(json.dumps(strict, ensure_ascii=False), encoding="utf-8")
    confusion = pd.DataFrame(details["confusion"], columns=[f"predicted {name}" for name in details["classes"]])
    write_csv(
        pd.concat([pd.DataFrame({"true": details["classes"]}), confusion], axis=1), folder / "confusion_matrix.csv"
    )
    if details["groups"]:
        write_csv(pd.DataFrame(details["groups"]).round(4), folder / "groups.csv")
    (folder / "reliability.svg").write_text(reliability_svg(details["reliability"]), encoding="utf-8")
    if record.decoder:
        (folder / GENERATOR_FILE).parent.mkdir()
        record.decoder.save(folder / GENERATOR_FILE)


def read_runs(store: Store, experiment: str, *, finished: bool = True, key: str | None = None) -> list[Run]:
    """The experiment's finished runs, or its unfinished ones, oldest first."""
    if (experiment_id := store.experiment_id(experiment)) is None:
        return []
    wanted = f"attributes.status {'=' if finished else '!='} 'FINISHED' AND tags.`{KEY_TAG}` "
    wanted += f"= '{key}'" if key else "!= ''"
    runs: list[Run] = []
    token = None
    with store.reporting():
        while True:
            page = store.client.search_runs(
                [experiment_id], wanted, max_results=200, order_by=["start_time ASC"], page_token=token
            )
            runs += map(Run.of, page)
            if not (token := page.token):
                return runs


def read_details(store: Store, runs: list[Run]) -> list[dict[str, Any]]:
    def read(run: Run) -> dict[str, Any]:
        with TemporaryDirectory() as scratch:
            file = get_artifact_repository(run.artifact_uri).download_artifacts(DETAILS_FILE, scratch)
            return json.loads(Path(file).read_text(encoding="utf-8"))

    with store.reporting(), ThreadPoolExecutor(8 if store.is_server else 1) as threads:
        return list(threads.map(read, runs))


def discard(store: Store, runs: list[Run]) -> None:
    """Delete those of `runs` that are still unfinished."""
    with store.reporting():
        for run in runs:
            if store.client.get_run(run.id).info.status != "FINISHED":
                store.client.delete_run(run.id)


def load_generator(run_id: str) -> Decoder:
    """The TVAE of a run in the current store. `load_generator(run_id).sample(100)` draws rows from it."""
    store = Store()
    with store.reporting(), TemporaryDirectory() as scratch:
        return Decoder.load(store.client.download_artifacts(run_id, GENERATOR_FILE, scratch))


def open_study(store: Store, experiment: str, name: str, title: str, params: dict[str, str]) -> str:
    """The id of the run that a study's trials belong to."""
    experiment_id = store.experiment_id(experiment, create=True)
    with store.reporting():
        ours = store.client.search_runs([experiment_id], f"tags.`{KIND_TAG}` = 'study'")
        for run in (run for run in ours if run.data.tags["tune.study"] == name):
            return run.info.run_id
        run_id = store.client.create_run(
            experiment_id, tags={KIND_TAG: "study", "tune.study": name}, run_name=title
        ).info.run_id
        store.client.log_batch(run_id, params=[Param(*pair) for pair in params.items()])
        return run_id


def close_study(
    store: Store, run_id: str, tags: dict[str, str], metrics: dict[str, float], files: dict[str, str]
) -> None:
    with store.reporting():
        logged = _metrics([(name, 0, value) for name, value in metrics.items()])
        store.client.log_batch(run_id, logged, tags=[RunTag(*pair) for pair in tags.items()])
        for name, text in files.items():
            store.client.log_text(run_id, text, name)
        store.client.set_terminated(run_id)
