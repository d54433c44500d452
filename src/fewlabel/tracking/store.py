"""Opening an MLflow store: a local folder that may be new or moved, or a server."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import unquote

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fewlabel.errors import UserError, redact, unknown
from fewlabel.files import replacing

FORMAT = 1
FORMAT_TAG = "fewlabel.format"
_ARTIFACTS = "artifacts"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


class StoreError(UserError):
    """The store cannot be reached or written."""


def default_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or folder_uri(Path("mlruns"))


def folder_uri(path: Path) -> str:
    """The address of the store in a folder, or in a database file."""
    database = path if path.suffix == ".db" else path / "mlflow.db"
    return sqlite_uri(database.expanduser().resolve())


def sqlite_uri(database: Path) -> str:
    """SQLAlchemy decodes %20 in an address, and ends the path at a question mark."""
    return "sqlite:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def _database_of(uri: str) -> Path:
    """A user may type the path as it is, or escaped as `sqlite_uri` has it."""
    typed = uri.removeprefix("sqlite:///")
    unescaped = Path(unquote(typed))
    is_escaped = sqlite_uri(unescaped) == uri or (unescaped.parent.exists() and not Path(typed).parent.exists())
    return (unescaped if is_escaped else Path(typed)).resolve()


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
        self.uri = uri or default_uri()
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
                database = _database_of(self.uri)
                self.uri, self.folder = sqlite_uri(database), database.parent
                if not database.exists() and not create:
                    raise UserError(f"There are no runs yet: {database} does not exist. Train a model first.")
                self.folder.mkdir(parents=True, exist_ok=True)
                with FileLock(self.folder / ".lock"):
                    _follow_move(database) if database.exists() else _create(database)
            self.client = mlflow.MlflowClient(self.uri, self.uri)

    def __repr__(self) -> str:
        return f"Store({redact(self.uri)!r})"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn the failures of a disk, a database or a network into one line."""
        try:
            yield
        except (OSError, sqlite3.Error, SQLAlchemyError, MlflowException) as error:
            cause = " ".join(str(error).partition("[SQL:")[0].split())
            if any(sign in cause for sign in ("Max retries", "Connection", "timeout")):
                cause = "it does not answer"
            has_login = redact(self.uri) != self.uri  # which the first error's traceback would show
            raise StoreError(
                f"Cannot use the MLflow store at {redact(self.uri)} ({redact(cause)[:300]}). "
                "Finished runs are safe. Put that right and try again."
            ) from (None if has_login else error)

    def experiment_id(self, name: str, *, create: bool = False) -> str | None:
        if name not in self._experiments:
            with self.reporting(), FileLock(self.folder / ".lock") if self.folder else nullcontext():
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
            self.client.create_experiment(name, self.folder and (self.folder / _ARTIFACTS).as_uri(), tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # else another job of a cluster made it
                raise
        return self.client.get_experiment_by_name(name)

    def chosen_experiment(self, name: str | None) -> str:
        """`name` if it exists; without one, the experiment of the latest run."""
        with self.reporting():
            names = {e.experiment_id: e.name for e in self.client.search_experiments()}
            if name in names.values():
                return str(name)
            if name is not None:
                raise unknown("experiment", name, sorted(set(names.values()) - {"Default"}))
            latest = self.client.search_runs(list(names), "tags.`fewlabel.key` != ''", max_results=1)
        if not latest:
            raise UserError("There are no runs yet. Train a model first.")
        return names[latest[0].info.experiment_id]


def _create(database: Path) -> None:
    """Under another name first, so that an interrupted start leaves no half-made store."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(database) as partial:
        SqlAlchemyStore(sqlite_uri(partial), (database.parent / _ARTIFACTS).as_uri()).engine.dispose()


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths. Point them at the folder where the store is now."""
    here = (database.parent / _ARTIFACTS).as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        elsewhere = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location LIKE 'file:%' AND artifact_location != ?",
            (FORMAT_TAG, here),
        ).fetchall()
        for (old,) in elsewhere:
            for table, column in _PATH_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :here || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"here": here, "old": old},
                )
