"""Writing and reading runs. A run is marked finished last, so nothing half-written passes for one."""

import json
import math
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
import yaml
from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

from fewlabel.errors import UserError
from fewlabel.generators.decoder import Decoder
from fewlabel.tracking.models import ModelPackage, is_absent, log_model, save_model, write_files
from fewlabel.tracking.owners import OWNER, is_abandoned, this_process
from fewlabel.tracking.store import Store, add_or_update

KEY_TAG = "fewlabel.key"
KIND_TAG = "fewlabel.kind"  # run; or from tuning: study, trial, holdout
PARENT_TAG = "mlflow.parentRunId"
MODEL_TAG = "model.uri"
_LEAD_TAG = "fewlabel.name_prefix"
_BUDGETS = {"labels": "labels.count", "labels a class": "labels.per_class", "ratio": "labeled_ratio"}
DETAILS_FILE, GENERATOR_FILE = "details.json", "generator/tvae.npz"


@dataclass
class RunRecord:
    """All that is stored about one run."""

    name: str
    leading_words: str  # which stand before the name in MLflow's tables
    dataset: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]
    series: dict[str, list[float]]  # metrics with several steps
    files: dict[str, bytes]
    model: ModelPackage | None


@dataclass
class Run:
    """A finished run.

    Attributes
    ----------
    id, name : str
        As MLflow's UI shows them.
    params, tags : dict of str
        Its settings, and facts such as `model.uri` and `data.fingerprint`.
    metrics : dict of float
        Its scores, such as `roc_auc` and `f1_macro`.
    store : Store
        Where it is kept.

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> [run] = api.train(simulate("student"), target="dropout", positive="yes", folds=2, store="mlruns")
    >>> run.params["method"], run.metrics["roc_auc"] > 0.7
    ('auto', True)
    """

    id: str
    name: str
    experiment_id: str = field(repr=False)
    artifact_uri: str = field(repr=False)
    params: dict[str, str] = field(repr=False)
    tags: dict[str, str] = field(repr=False)
    metrics: dict[str, float] = field(repr=False)
    store: Store | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, run: mlflow.entities.Run, store: Store) -> Run:
        info, data = run.info, run.data
        return cls(
            info.run_id,
            info.run_name.removeprefix(data.tags.get(_LEAD_TAG, "")),
            info.experiment_id,
            info.artifact_uri,
            data.params,
            data.tags,
            data.metrics,
            store,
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
        cv = [value for name, value in sorted(self.params.items()) if name.startswith("cv.")]
        missing = [self.params.get(f"labels.{key}", "None") for key in ("missing_by", "favour", "odds")]
        return self.tags["data.fingerprint"], *cv, self.budget_kind, *(missing if missing[0] != "None" else [])

    @property
    def budget_kind(self) -> str:
        """How its labels were limited: by a "ratio", to so many "labels", or to so many "labels a class"."""
        return next((kind for kind, key in _BUDGETS.items() if self.params.get(key, "None") != "None"), "ratio")

    @property
    def budget(self) -> float:
        """That ratio, or that number."""
        return float(self.params[_BUDGETS[self.budget_kind]])

    @property
    def score_names(self) -> list[str]:
        """Of its `metrics`, without those that have steps or describe another."""
        return sorted(
            name for name in self.metrics if not re.match(r"(fold|round)_|.*(?<!constant)_(std|folds)$", name)
        )


def write_run(store: Store, experiment: str, record: RunRecord) -> str:
    """Returns the run's id."""
    client, experiment_id = store.client, str(store.experiment_id(experiment, create=True))
    with store.reporting(), TemporaryDirectory() as scratch:
        artifacts, model = Path(scratch, "artifacts"), Path(scratch, "model")
        write_files(artifacts, record.files)
        if record.model:
            save_model(model, record.model)
        tags = {name: value[:5000] for name, value in record.tags.items()} | {OWNER: this_process()}
        if record.leading_words:
            tags[_LEAD_TAG] = f"{record.leading_words[:50]} | "
        name = tags.get(_LEAD_TAG, "") + record.name
        run_id = client.create_run(experiment_id, tags=tags, run_name=name[:250]).info.run_id
        try:
            run = Run(run_id, record.name, experiment_id, "", record.params, tags, record.metrics)
            uri = log_model(store, run, record.dataset, model) if record.model else None
            series = [
                (name, step, value) for name, values in record.series.items() for step, value in enumerate(values)
            ]
            params = [Param(name, value[:6000]) for name, value in record.params.items()]
            metrics = _metrics([(name, 0, value) for name, value in record.metrics.items()] + series)
            client.log_batch(run_id, metrics, params, [RunTag(MODEL_TAG, uri)] if uri else [])
            dataset = Dataset(record.dataset[:250], tags["data.fingerprint"], "code", '{"tags": {}}')
            add_or_update(client.log_inputs, run_id, [DatasetInput(dataset)])
            client.log_artifacts(run_id, str(artifacts))
            client.set_terminated(run_id)
        except BaseException:
            with suppress(Exception):  # if the store is gone, the next sweep clears up
                _delete(store, run_id)
            raise
    return run_id


def _metrics(values: list[tuple[str, int, float]]) -> list[Metric]:
    now = int(time.time() * 1000)
    return [Metric(name, float(value), now, step) for name, step, value in values if not math.isnan(value)]


def read_runs(store: Store, experiment: str, *, finished: bool = True, key: str | None = None) -> list[Run]:
    """An experiment's runs, oldest first.

    Parameters
    ----------
    store : Store
    experiment : str
        Its name. One that does not exist has no runs.
    finished : bool, default=True
        False gives the runs that were interrupted, or are still being written.
    key : str or None, default=None
        Only the runs with this `fewlabel.key` tag, which is equal for repeats of one run.

    Returns
    -------
    list of Run

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> from fewlabel.tracking.runs import read_runs
    >>> from fewlabel.tracking.store import Store
    >>> _ = api.train(simulate("student"), target="dropout", positive="yes", folds=2)
    >>> [run.name for run in read_runs(Store(), "own_data")]
    ['file auto ratio=1']
    """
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
            runs += [Run.of(run, store) for run in page]
            if not (token := page.token):
                return runs


def finished_runs(store: Store, experiment: str) -> list[Run]:
    """The runs to report on or to register: not a search's trials, whose scores chose its winner."""
    runs = without_superseded([run for run in read_runs(store, experiment) if run.tags[KIND_TAG] != "trial"])
    if not runs:
        raise UserError(f"The experiment '{experiment}' has no finished runs.")
    return runs


def without_superseded(runs: list[Run]) -> list[Run]:
    """A resumed search has a new winner. To choose among its winners would be to choose on the held-out rows."""

    def arm(run: Run) -> tuple[str, ...]:
        return (run.tags[PARENT_TAG], run.tags["tune.role"]) if "tune.role" in run.tags else (run.id, str(id(run)))

    return list({arm(run): run for run in runs}.values())


def read_run(store: Store, run_id: str) -> tuple[Run, dict[str, Any]]:
    """The run, and its settings."""
    with store.reporting(), TemporaryDirectory() as scratch:
        try:
            run = Run.of(store.client.get_run(run_id), store)
        except mlflow.MlflowException as error:
            if not is_absent(error):
                raise
            raise UserError(f"The store has no run '{run_id}'.") from None
        if KEY_TAG not in run.tags:
            raise UserError(f"'{run.name}' is no run of `fewlabel train`.")
        file = store.client.download_artifacts(run_id, "config.yaml", scratch)
        return run, yaml.safe_load(Path(file).read_text(encoding="utf-8"))


def read_details(store: Store, runs: list[Run]) -> list[dict[str, Any]]:
    def read(run: Run) -> dict[str, Any]:
        with TemporaryDirectory() as scratch:
            file = mlflow.artifacts.download_artifacts(
                f"{run.artifact_uri}/{DETAILS_FILE}", dst_path=scratch, tracking_uri=store.uri
            )
            return json.loads(Path(file).read_text(encoding="utf-8"))

    with store.reporting(), ThreadPoolExecutor(8 if store.is_server else 1) as threads:
        return list(threads.map(read, runs))


def discard(store: Store, runs: list[Run]) -> None:
    """Delete those of `runs` that are still unfinished, and that nobody is writing any more."""
    with store.reporting():
        for run in runs:
            info = store.client.get_run(run.id).info
            if info.status != "FINISHED" and is_abandoned(run.tags.get(OWNER), info.start_time / 1000):
                _delete(store, run.id)


def keep_first(store: Store, runs: list[Run]) -> None:
    """Of copies of one run, delete all but the one that ended first. Every process makes the same choice."""
    with store.reporting():
        copies = sorted((store.client.get_run(run.id).info.end_time, run.id) for run in runs)
        for _, run_id in copies[1:]:
            _delete(store, run_id)


def _delete(store: Store, run_id: str) -> None:
    """MLflow keeps the model of a deleted run in its table of models, so that goes too."""
    outputs = store.client.get_run(run_id).outputs
    for model in outputs.model_outputs if outputs else []:
        with suppress(mlflow.MlflowException):  # another sweep was quicker
            store.client.delete_logged_model(model.model_id)
    store.client.delete_run(run_id)


def load_generator(run_id: str, store: Store | None = None) -> Decoder:
    """The TVAE of a run, which draws rows without SDV or torch.

    Parameters
    ----------
    run_id : str
    store : Store or None, default=None
        None means `Store()`.

    Returns
    -------
    Decoder

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.data.simulation import simulate
    >>> from fewlabel.tracking.runs import load_generator
    >>> [run] = api.train(simulate("eap2024"), target="Success", positive="fail", generator="tvae", folds=2)
    >>> len(load_generator(run.id).sample(100, seed=0))
    100
    """
    store = store or Store()
    with store.reporting(), TemporaryDirectory() as scratch:
        return Decoder.load(store.client.download_artifacts(run_id, GENERATOR_FILE, scratch))


def open_study(store: Store, experiment: str, name: str, title: str, params: dict[str, str]) -> str:
    """The id of the run that a study's trials belong to."""
    experiment_id = store.experiment_id(experiment, create=True)
    with store.reporting():

        def found() -> list[str]:
            ours = store.client.search_runs(
                [experiment_id], f"tags.`{KIND_TAG}` = 'study'", order_by=["start_time ASC"]
            )
            return [run.info.run_id for run in ours if run.data.tags["tune.study"] == name]

        if not found():
            tags = {KIND_TAG: "study", "tune.study": name}
            run_id = store.client.create_run(experiment_id, tags=tags, run_name=title).info.run_id
            store.client.log_batch(run_id, params=[Param(*pair) for pair in params.items()])
            if found()[0] != run_id:  # another search began at the same time
                store.client.delete_run(run_id)
        return found()[0]


def close_study(
    store: Store, run_id: str, tags: dict[str, str], metrics: dict[str, float], files: dict[str, str]
) -> None:
    with store.reporting():
        logged = _metrics([(name, 0, value) for name, value in metrics.items()])
        store.client.log_batch(run_id, logged, tags=[RunTag(*pair) for pair in tags.items()])
        for name, text in files.items():
            store.client.log_text(run_id, text, name)
        store.client.set_terminated(run_id)
