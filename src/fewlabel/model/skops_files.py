"""Changing a skops file before it is loaded, which is how migrations reach what is inside one."""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

type Node = dict[str, Any]  # one object, as the file's schema describes it
type Files = dict[str, bytes]  # the arrays that nodes refer to, by name

_SCHEMA = "schema.json"


def rewritten(content: bytes, change: Callable[[Node, Files], Node]) -> bytes:
    """The file with `change` applied to every node, innermost first. `change` may also add to the files."""
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        files = {name: old.read(name) for name in old.namelist()}
    schema = json.loads(files[_SCHEMA], object_hook=lambda node: change(node, files))
    files[_SCHEMA] = json.dumps(schema).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as new:
        for name, data in files.items():
            new.writestr(name, data)
    return buffer.getvalue()
