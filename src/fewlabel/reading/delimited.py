"""CSV and its relatives, as a grid of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

import chardet
import pandas as pd
import pyarrow as pa

from fewlabel.errors import UserError
from fewlabel.reading.cells import TEXT
from fewlabel.reading.headings import HEAD_ROWS, find_header
from fewlabel.reading.limits import within_shape

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "big5", "cp874", "cp932", "cp949"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1258)]
_STRAY_SEPARATORS = 3  # a row with up to this many cells too many has separators in its text; with more, only padding
_CHUNK_ROWS = 256  # so few that they are freed before Python's garbage collector has to look at them


def decode(path: Path, encoding: str | None) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    raw = path.read_bytes()
    encoding = encoding or chardet.detect(_evidence(raw), include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    try:
        return raw.decode(encoding).removeprefix("\ufeff"), encoding
    except LookupError:
        raise UserError(f"Unknown encoding '{encoding}'. Give one such as utf-8, cp1252 or gbk.") from None
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UserError(
            f"Line {line} of {path.name} is not {encoding} text. If the file is CSV or TSV, name its encoding with "
            "dataset.encoding; if not, save it as CSV, xlsx or Parquet."
        ) from None


def _evidence(raw: bytes) -> bytes:
    """The distinct words of the lines that are not plain ASCII. Among a table's digits, they would be drowned."""
    if b"\0" in raw[:100]:  # UTF-16 cannot be cut into words as bytes
        return raw
    lines = islice((line for line in raw.splitlines() if not line.isascii()), 2000)
    words = dict.fromkeys(re.findall(rb"[@-\xff]+", b"\n".join(lines)))
    latin = dict.fromkeys(word for word in words if re.search(rb"[A-Za-z]{2}", word))
    others = b"".join(word for word in words if word not in latin)  # with spaces, Chinese would look Korean
    return b" ".join([*latin, others])


def read_grid(text: str, name: str, expected: set[str]) -> tuple[pd.DataFrame, str]:
    """The cells, with each row's line as its index; and the separator."""
    if re.match(r"\s*<(\?xml|!doctype|html|head|body|meta|table|div|style)", text, re.IGNORECASE):
        raise UserError(f"{name} is a web page, not a spreadsheet. Open it in Excel, and save it as xlsx.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UserError(f"Line {line} of {name} has a NUL byte: it is damaged, or is not CSV, TSV, xlsx or Parquet.")
    head = [line[:100_000] for line in islice(io.StringIO(text[:4_000_000], newline=None), HEAD_ROWS)]
    heads = {
        sep: [next(csv.reader([line], delimiter=sep, skipinitialspace=True), []) for line in head] for sep in ",;\t|"
    }
    headers = {separator: find_header(rows, expected) for separator, rows in heads.items()}
    separator = max(headers, key=lambda sep: headers[sep][:2])
    header_line = headers[separator].row + 1
    width = max(map(len, heads[separator][:header_line]), default=0)
    within_shape(max(text.count("\n"), text.count("\r")) - HEAD_ROWS, width, name)

    records, chunks, lines = _records(text, separator, width, header_line, name), [], []
    while chunk := list(islice(records, _CHUNK_ROWS)):
        lines += [line for line, _ in chunk]
        columns = zip_longest([None] * width, *(cells for _, cells in chunk))
        chunks.append([pa.array(column[1:], pa.large_string()) for column in columns])
    columns_of_text = [pd.array(pa.chunked_array([pa.concat_arrays(parts)]), TEXT) for parts in zip(*chunks)]
    return pd.DataFrame(dict(enumerate(columns_of_text)), index=lines), separator


def _records(text: str, separator: str, width: int, header_line: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and at most `width` cells. A row that would hide or shift others is refused."""
    taken: list[str] = []  # the lines of the row in hand

    def lines() -> Iterable[str]:
        for line in io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline=None):
            taken.append(line)
            yield line
        taken.append("")  # so that a quote that is open at the end counts as spanning lines

    unbalanced = "Line {} of {} opens a quote that it does not close. Remove the quote, or close it."
    too_long = "Line {} of {} has more cells than there are headings. Put quotes round a value that holds '{}'."
    line, lengths = 1, Counter[int]()
    first_line_of: dict[int, int] = {}
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(taken) > 1 and _swallows_rows(taken, separator, width):
                raise UserError(unbalanced.format(line, name))
            if len(cells) > width and "".join(cells[width:]).strip():
                raise UserError(too_long.format(line, name, separator))
            if line > header_line and any(cells):
                lengths[len(cells)] += 1
                first_line_of.setdefault(len(cells), line)
            yield line, cells[:width]
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise UserError(unbalanced.format(line, name) + " Or else a cell there is over 131,072 characters.") from None
    for length, count in lengths.items():
        if 0 < length - width <= _STRAY_SEPARATORS and 2 * count <= lengths.total():
            raise UserError(too_long.format(first_line_of[length], name, separator))


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """A quoted cell may span lines, but not lines that are rows in their own right."""
    if not lines[-1]:
        return True
    whole = [line.count(separator) >= width - 1 for line in lines if line.strip()]
    return all(whole) if len(whole) < 4 else 2 * sum(whole) > len(whole)
