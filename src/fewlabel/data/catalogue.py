"""Where a dataset's rows come from: the user's file, a simulation, or a checksummed download."""

import hashlib
import os
import zipfile
from pathlib import Path
from typing import Any

import pooch
from filelock import FileLock

from fewlabel.data.oulad import early_snapshot
from fewlabel.data.simulation import simulate
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError
from fewlabel.files import replacing
from fewlabel.reading.files import RawTable, read_table


def data_folder() -> Path:
    return Path(os.environ.get("FEWLABEL_DATA") or pooch.os_cache("fewlabel")).expanduser()


def raw_rows(spec: DatasetSpec) -> RawTable:
    if spec.simulated:
        return RawTable(simulate(str(spec.simulation)))
    if spec.weekly and spec.module is None:
        from fewlabel.data.weekly import course_rows  # only a course needs Polars

        return course_rows(spec)
    if not spec.path and not spec.source:
        raise UserError("Name your file with dataset.path=FILE.")
    path = Path(spec.path).expanduser() if spec.path else fetch(spec.name, spec.source or {})
    if spec.weekly:
        from fewlabel.data.weekly import oulad_rows

        return oulad_rows(path, spec)
    if spec.module is not None:
        return RawTable(early_snapshot(path, spec.module, str(spec.presentation), spec.k))
    return read_table(path, [name for name in (spec.target, *spec.sensitive) if name], spec.id, spec.encoding)


def fetch(name: str, source: dict[str, Any]) -> Path:
    """The source's one file, or the folder of its several, downloaded if need be.

    `source` has a `folder`, `files` with their sha256 sums, and either the `url` of a zip archive (with its
    `sha256`, if that is what vouches for the files) or a `page` to download from by hand.
    """
    folder, files = data_folder() / source["folder"], source["files"]
    if absent := [file for file in files if not _is_there(folder / file)]:
        advice = f"Get {', '.join(absent)} from {source.get('url') or source['page']} and put it in {folder}"
        if not source.get("url"):
            raise UserError(f"dataset={name} needs a Kaggle login. {advice}, or set FEWLABEL_DATA.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".lock"):
                _download(source, folder)
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
            raise UserError(f"Could not download dataset={name} ({cause}). {advice}, or set FEWLABEL_DATA.") from error
    for file, checksum in files.items():
        if checksum and pooch.file_hash(str(folder / file)) != checksum:
            raise UserError(f"{folder / file} has the wrong checksum. Delete it, or name it with dataset.path.")
    return folder / next(iter(files)) if len(files) == 1 else folder


def _is_there(file: Path) -> bool:
    """A large table may be kept as Parquet."""
    return file.is_file() or (file.stem == "studentVle" and file.with_suffix(".parquet").is_file())


def _download(source: dict[str, Any], folder: Path) -> None:
    if all((folder / file).is_file() for file in source["files"]):  # another process got there first
        return
    pooch.get_logger().setLevel("ERROR")
    archive = Path(pooch.retrieve(source["url"], source.get("sha256"), "archive.zip", folder))
    try:
        with zipfile.ZipFile(archive) as members:
            for file, checksum in source["files"].items():
                content = members.read(file)
                if checksum and hashlib.sha256(content).hexdigest() != checksum:
                    raise ValueError(f"{file} has the wrong checksum")
                with replacing(folder / file) as partial:
                    partial.write_bytes(content)
    finally:
        archive.unlink()
