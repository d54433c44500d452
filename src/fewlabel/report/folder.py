"""Writing a report into a folder that may hold an earlier report, and the user's own files."""

import hashlib
import json
import re
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.files import replacing

MANIFEST = ".fewlabel-report.json"  # for each file that a report wrote, the checksums that it may have
_OUR_NAME = re.compile(r"index\.html|runs\.csv|tables/\w+\.(csv|tex)|figures/\w+\.(pdf|svg)")


def write_folder(files: dict[str, bytes], folder: Path) -> None:
    """Replace the earlier report whole, or else another study's table would pass for this one's."""
    earlier = _earlier_files(folder)
    in_the_way = [name for name in files if (folder / name).exists() and name not in earlier]
    if in_the_way:
        raise UserError(
            f"{folder / in_the_way[0]} is not from an earlier report, or was edited since, so it is not replaced. "
            "Move it, or choose another folder."
        )
    new = {name: _checksum(content) for name, content in files.items()}
    # Both reports' files are listed while this one is written, so an interrupted one can be replaced too.
    _write(folder / MANIFEST, _manifest(earlier, new))
    for name, content in files.items():
        _write(folder / name, content)
    for name in earlier.keys() - files.keys():
        (folder / name).unlink()
    _write(folder / MANIFEST, _manifest(new))


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _manifest(*versions: dict[str, str]) -> bytes:
    names = sorted(set().union(*versions))
    return json.dumps({name: [own[name] for own in versions if name in own] for name in names}, indent=1).encode()


def _earlier_files(folder: Path) -> dict[str, str]:
    """The files that an earlier report wrote and that nobody has changed, with their checksums."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
    except OSError, ValueError, TypeError:
        listed = dict.fromkeys(_named_by_page(folder))
    present = [name for name in listed if _OUR_NAME.fullmatch(name) and (folder / name).is_file()]
    found = {name: _checksum((folder / name).read_bytes()) for name in present}
    return {name: checksum for name, checksum in found.items() if listed[name] is None or checksum in listed[name]}


def _named_by_page(folder: Path) -> list[str]:
    """A report of version 0.1 has no manifest, and a copy may have lost it. But its page names its files."""
    index = folder / "index.html"
    page = index.read_text(encoding="utf-8", errors="replace") if index.is_file() else ""
    if ": fewlabel report</title>" not in page:
        return []
    tables = re.findall(r'<code class="note">(\w+)</code></summary>', page)
    figures = re.findall(r'<h2 id="(\w+)">.*\n.*\n<img ', page)
    names = [f"tables/{name}.{kind}" for name in tables for kind in ("csv", "tex")]
    names += [f"figures/{name}.{kind}" for name in figures for kind in ("pdf", "svg")]
    return ["index.html", "runs.csv", *names, *re.findall(r'<a href="((?:tables|figures)/[\w.]+)">', page)]
