"""Telling a CSV list from one that someone has typed a note into. The file itself has no room for a mark."""

import hashlib
import json
from pathlib import Path

from fewlabel.files import replacing


class Checksums:
    """Those of one list's CSV files, its tutors' included. They are kept in a hidden file beside the list."""

    def __init__(self, path: Path) -> None:
        self._record = path.with_name(f".{path.stem}.fewlabel.json")
        self._has_changed = False
        try:
            self._by_name = dict(json.loads(self._record.read_text(encoding="utf-8")))
        except OSError, ValueError, TypeError:  # a first list, a copy, or one of version 0.1
            self._by_name = {}

    def is_edited(self, file: Path) -> bool:
        return file.name in self._by_name and self._by_name[file.name] != _checksum(file)

    def note(self, file: Path) -> None:
        if file.suffix.lower() == ".csv":
            self._by_name[file.name] = _checksum(file)
            self._has_changed = True

    def save(self) -> None:
        if self._has_changed:
            with replacing(self._record) as partial:
                partial.write_text(json.dumps(self._by_name, indent=1), encoding="utf-8")


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
