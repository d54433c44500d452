"""Opening an MLflow store: a local folder that may be new or moved, or a server."""

import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fewlabel.errors import UserError, redact, unknown
from fewlabel.files import replacing
from fewlabel.tracking.addresses import (
    ARTIFACTS,
    FORMAT_TAG,
    database_of,
    default_uri,
    follow_move,
    one_at_a_time,
    sqlite_uri,
    with_driver,
)

FORMAT = 1
RERUNS = "reruns"  # an experiment of their own, so that checking a run changes no study


class StoreError(UserError):
    """The store cannot be reached or written."""


class Store:
    """An open store of runs and models.

    Parameters
    ----------
    uri : str or None, default=None
        `sqlite:///FOLDER/mlflow.db`, or a server's address. None means `MLFLOW_TRACKING_URI`, or else
        `mlruns/mlflow.db` in the working folder.
    create : bool, default=False
        Whether to make a local store that does not exist yet.

    Attributes
    ----------
    client : mlflow.MlflowClient
        MLflow's own client for this store.

    Examples
    --------
    >>> from fewlabel.tracking.store import Store
    >>> Store("sqlite:///results/mlflow.db", create=True).folder.name
    'results'
    """

    def __init__(self, uri: str | None = None, *, create: bool = False) -> None:
        self.uri = with_driver(uri or default_uri())
        self.folder: Path | None = None
        self.is_server = self.uri.startswith("http")
        if "://" not in self.uri or self.uri.startswith("file:"):
            raise UserError(
                f"'{redact(self.uri)}' is no MLflow store. Use sqlite:///FOLDER/mlflow.db or a server's address."
            )
        logging.getLogger("mlflow.store.db.utils").disabled = True  # it prints a traceback for errors that it raises
        self._experiments: dict[str, str] = {}
        with self.reporting():
            if self.uri.startswith("sqlite:///"):
                database = database_of(self.uri)
                self.uri, self.folder = sqlite_uri(database), database.parent
                if not database.exists() and not create:
                    raise UserError(f"There are no runs yet: {database} does not exist. Train a model first.")
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._lock():
                    follow_move(database) if database.exists() else _create(database)
            with one_at_a_time(self.uri):
                self.client = mlflow.MlflowClient(self.uri, self.uri)

    def _lock(self) -> AbstractContextManager[object]:
        """Nobody can change a read-only store, so it needs none."""
        return FileLock(self.folder / ".lock") if self.folder and self._is_writable() else nullcontext()

    def _is_writable(self) -> bool:
        return self.folder is None or os.access(self.folder, os.W_OK)

    def __repr__(self) -> str:
        return f"Store({redact(self.uri)!r})"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn the failures of a disk, a database or a network into one line."""
        try:
            yield
        except (OSError, ImportError, sqlite3.Error, SQLAlchemyError, MlflowException) as error:
            cause = " ".join(str(error).partition("[SQL:")[0].split())
            if any(sign in cause for sign in ("Max retries", "Connection", "timeout")):
                cause = "it does not answer"
            elif "readonly database" in cause or (isinstance(error, PermissionError) and not self._is_writable()):
                cause = "it is read-only"
            has_login = redact(self.uri) != self.uri  # which the first error's traceback would show
            raise StoreError(
                f"Cannot use the MLflow store at {redact(self.uri)} ({redact(cause)[:300]}). "
                "Finished runs are safe. Put that right and try again."
            ) from (None if has_login else error)

    def experiment_id(self, name: str, *, create: bool = False) -> str | None:
        if name not in self._experiments:
            with self.reporting(), self._lock():
                found = self.client.get_experiment_by_name(name)
                if found is None and create:
                    found = self._new_experiment(name)
            if found is None:
                return None
            if found.lifecycle_stage != "active":
                raise StoreError(
                    f"The experiment '{name}' was deleted. Restore it, or choose another tracking.experiment."
                )
            if int(found.tags.get(FORMAT_TAG, FORMAT)) > FORMAT:
                raise StoreError(
                    f"The experiment '{name}' has format {found.tags[FORMAT_TAG]}. Upgrade fewlabel to open it."
                )
            self._experiments[name] = found.experiment_id
        return self._experiments[name]

    def _new_experiment(self, name: str) -> mlflow.entities.Experiment:
        tags = {FORMAT_TAG: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        try:
            self.client.create_experiment(name, self.folder and (self.folder / ARTIFACTS).as_uri(), tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # else another job of a cluster made it
                raise
        return self.client.get_experiment_by_name(name)

    def chosen_experiment(self, name: str | None) -> str:
        """`name` if it exists; without one, the experiment of the latest run that is no rerun."""
        with self.reporting():
            names = {e.experiment_id: e.name for e in self.client.search_experiments()}
            if name in names.values():
                return str(name)
            if name is not None:
                raise unknown("experiment", name, sorted(set(names.values()) - {"Default"}))
            studies = [number for number, own_name in names.items() if own_name != RERUNS]
            latest = self.client.search_runs(studies, "tags.`fewlabel.key` != ''", max_results=1)
        if not latest:
            raise UserError("There are no runs yet. Train a model first.")
        return names[latest[0].info.experiment_id]


def _create(database: Path) -> None:
    """Under another name first, so that an interrupted start leaves no half-made store."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(database) as partial:
        SqlAlchemyStore(sqlite_uri(partial), (database.parent / ARTIFACTS).as_uri()).engine.dispose()


def add_or_update(write: Callable[..., object], *arguments: object) -> None:
    """Call a method of MLflow's client that looks for a row, and adds it if it is not there.

    On PostgreSQL that fails when another command adds the same row at that moment. A second try finds the row.
    """
    try:
        write(*arguments)
    except MlflowException:
        write(*arguments)
