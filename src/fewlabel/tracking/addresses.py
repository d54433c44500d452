"""Where a store is. Nothing here imports MLflow, which takes a second."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from fewlabel.errors import UserError

FORMAT_TAG = "fewlabel.format"
ARTIFACTS = "artifacts"
_LOCK_NUMBER = 20260921  # any, as long as all our processes use the same
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


def default_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or folder_uri(Path("mlruns"))


def folder_uri(path: Path) -> str:
    """The address of the store in a folder, or in a database file."""
    database = path if path.suffix == ".db" else path / "mlflow.db"
    return sqlite_uri(database.expanduser().resolve())


def sqlite_uri(database: Path) -> str:
    """SQLAlchemy decodes %20 in an address, and ends the path at a question mark."""
    return "sqlite:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def database_of(uri: str) -> Path:
    """A user may type the path as it is, or escaped as `sqlite_uri` has it."""
    typed = uri.removeprefix("sqlite:///")
    unescaped = Path(unquote(typed))
    is_escaped = sqlite_uri(unescaped) == uri or (unescaped.parent.exists() and not Path(typed).parent.exists())
    return (unescaped if is_escaped else Path(typed)).resolve()


def follow_move(database: Path) -> None:
    """MLflow stores absolute paths. Point them at the folder where the store is now."""
    here = (database.parent / ARTIFACTS).as_uri()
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


def with_driver(uri: str) -> str:
    """SQLAlchemy takes `postgresql://` to mean psycopg 3, and the `server` extra has psycopg 2."""
    scheme, _, rest = uri.partition("://")
    if scheme not in ("postgres", "postgresql"):
        return uri
    for driver in ("psycopg2", "psycopg"):
        if find_spec(driver):
            return f"postgresql+{driver}://{rest}"
    raise UserError("PostgreSQL needs its driver. Install fewlabel with the extra `server`.")


@contextmanager
def one_at_a_time(uri: str) -> Iterator[None]:
    """Processes that find one PostgreSQL database empty would all create its tables."""
    if not uri.startswith("postgresql"):
        yield
        return
    from sqlalchemy import NullPool, create_engine

    with create_engine(uri, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"SELECT pg_advisory_lock({_LOCK_NUMBER})")  # until the connection closes
        yield
