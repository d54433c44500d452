"""Opening a registered model of a local store straight from its database. That is quick, and works read-only."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fewlabel.tracking.addresses import ARTIFACTS, database_of, default_uri, follow_move

if TYPE_CHECKING:
    from fewlabel.model import Model

DATA = "data/fewlabel"  # within a model's folder
_FIND_VERSION = """
SELECT version, source FROM model_versions
WHERE name = :name AND current_stage != 'Deleted_Internal' AND version = coalesce(
    :number, (SELECT version FROM registered_model_aliases WHERE name = :name AND alias = :alias))
"""


def logged_model_of(source: str) -> str | None:
    """The id of the logged model behind a version, which MLflow gives back only as a part of its source."""
    found = re.findall(r"m-[0-9a-f]{32}", source)
    return found[-1] if found else None


def local_model(uri: str, store_uri: str | None) -> Model | None:
    """None for any other kind of address or store, and if the model is not found."""
    from fewlabel.model import Model

    store_uri = store_uri or default_uri()
    address = re.fullmatch(r"models:/(?P<name>[^/@]+)(@(?P<alias>\w+)|/(?P<number>\d+))", uri)
    if not address or not store_uri.startswith("sqlite:///") or not (database := database_of(store_uri)).is_file():
        return None
    with suppress(sqlite3.Error):
        if os.access(database, os.W_OK):
            follow_move(database)
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=60, uri=True)) as connection,
    ):
        for number, source in connection.execute(_FIND_VERSION, address.groupdict()).fetchall():
            if (folder := Path(database.parent, ARTIFACTS, "models", str(logged_model_of(source)), ARTIFACTS)).is_dir():
                model = Model.load(folder / DATA)
                model.origin = {"model": address["name"], "version": str(number)}
                return model
    return None
