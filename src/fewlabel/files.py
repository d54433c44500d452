"""Writing files whole, and keeping users' text from becoming a formula."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}{path.suffix}")
    try:
        if path.exists():  # who may read it stays as it was, from the first byte on
            partial.touch(0o600)
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(partial, -1, path.stat().st_gid)
            partial.chmod(stat.S_IMODE(path.stat().st_mode))
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _inert(value: Any) -> Any:
    risky = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky and not re.fullmatch(r"-\d+(\.\d+)?", value) else value


def csv_bytes(table: pd.DataFrame) -> bytes:
    write_csv(table, file := io.BytesIO())
    return file.getvalue()


def write_csv(table: pd.DataFrame, path: Path | BinaryIO) -> None:
    """A CSV that a spreadsheet opens safely: text that it would run gets a leading apostrophe."""
    safe = table.set_axis([_inert(name) for name in table.columns], axis=1)
    for position, kind in enumerate(safe.dtypes):
        if kind.kind == "O":
            safe.isetitem(position, safe.iloc[:, position].map(_inert, na_action="ignore"))
    safe.to_csv(path, index=False, encoding="utf-8-sig")  # without its mark, Excel misreads UTF-8
