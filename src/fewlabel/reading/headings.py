"""Finding a table's headings, and finding a column by its name."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from fewlabel.errors import UserError
from fewlabel.reading import lms
from fewlabel.reading.cells import key, tidy

HEAD_ROWS = 60  # searched for the headings


class Header(NamedTuple):
    hits: int  # how many expected names it has
    cells_below: int  # in rows as wide as it, which tells the right separator from a wrong one
    row: int


def loose_key(name: object) -> str:
    """Equal for "StudentID", "student_id" and "[Student ID]", and for one assignment in two terms."""
    return re.sub(r"[ _\[\]]", "", lms.without_assignment_id(key(name)))


def match_names(wanted: Iterable[str], found: Iterable[object]) -> dict[str, object]:
    """For each wanted name, the heading that it means: the same one, or the only one that is loosely the same."""
    wanted, found = list(dict.fromkeys(wanted)), list(found)
    exact, loose = {key(name): name for name in found}, {loose_key(name): name for name in found}
    in_wanted, in_found = Counter(map(loose_key, wanted)), Counter(map(loose_key, found))
    matches = {name: loose[k] for name in wanted if in_wanted[k := loose_key(name)] == in_found[k] == 1}
    return matches | {name: exact[key(name)] for name in wanted if key(name) in exact}


def _texts(row: Iterable[object]) -> list[str]:
    return ["" if pd.isna(cell) else tidy(cell) for cell in row]  # type: ignore[call-overload]


def _count_numbers(row: Iterable[str]) -> int:
    return sum(bool(re.fullmatch(r"[-+]?\d[\d.,]*", cell)) for cell in row)


def find_header(rows: Sequence[Sequence[object]], expected: set[str]) -> Header:
    """The row that has most of the `expected` loose keys, or else the first that is about as full as any."""
    names = [frozenset(loose_key(cell) for cell in _texts(filter(None, row))) - {""} for row in rows]
    fullest = max(map(len, names), default=0)
    wide = [number for number, row in enumerate(names) if 2 * len(row) > fullest]
    if not wide:
        return Header(0, 0, 0)
    # A class may have a column's name. Its row then has numbers, or is one of several with that word.
    seen = Counter(name for row in set(names) for name in row & expected)
    most_numbers = _count_numbers(names[wide[0]])
    hits = [sum(0 < seen[name] <= 2 for name in row) if _count_numbers(row) <= most_numbers else 0 for row in names]
    narrow = [number for number in range(wide[0]) if hits[number] and len(names[number]) > 2]
    best = max(wide + narrow, key=hits.__getitem__)
    width = len(rows[best])
    return Header(hits[best], (width - 1) * sum(len(row) == width for row in rows[best:]), best)


def split_headings(grid: pd.DataFrame, row: int) -> tuple[list[str], int, int]:
    """The headings at that row of the grid, joined with a second row of them if there is one; and their rows."""
    for top in (row, row - 1):
        if 0 <= top < len(grid) - 1 and (
            joined := _joined(_texts(grid.iloc[top]), _texts(grid.iloc[top + 1]), top < row)
        ):
            return joined, top, top + 2
    return _texts(grid.iloc[row]), row, row + 1


def _joined(upper: list[str], lower: list[str], lower_is_header: bool) -> list[str] | None:
    """Group names over column names, as merged cells leave them. None if these two rows are not that."""
    groups = pd.Series(upper).replace("", None).ffill().fillna("").tolist()
    repeated = {name for name, count in Counter(lower).items() if name and count > 1}
    if lower_is_header:
        fits = len(set(upper) - {""}) > 1 and bool(repeated or any(a and not b for a, b in zip(upper, lower)))
    else:
        first = next(position for position, name in enumerate(upper) if name)
        spans = any(b and b != a and (not a or upper.count(a) > 1) for a, b in zip(upper[first:], lower[first:]))
        fits = spans and lower[first] in ("", upper[first]) and not any(re.fullmatch(r"[\d.,:/% -]+", b) for b in lower)
    if not fits:
        return None
    return [f"{group} {b}".strip() if b in repeated else b or a for group, a, b in zip(groups, upper, lower)]


def with_names(body: pd.DataFrame, headings: list[str], source: str) -> pd.DataFrame:
    """The columns under their headings. An empty column needs none."""
    columns: dict[str, pd.Series] = {}
    seen = set()
    for position, name in enumerate(lms.completion_headings(headings, body)):
        cells = body.iloc[:, position]
        if key(name) in seen:
            raise UserError(f"{source} has two columns named '{name}'. Rename or remove one.")
        if name:
            columns[name] = cells
            seen.add(key(name))
        elif position and cells.notna().any():
            line = cells.first_valid_index()
            raise UserError(
                f"Line {line} of {source} has '{cells[line]}' in column {position + 1}, which has no name. "
                "Name the column, or put quotes round a value that holds the separator."
            )
        elif cells.notna().any():  # the row numbers of R or pandas, or ids
            columns["Column 1"] = cells
    return pd.DataFrame(columns, index=body.index, copy=False)
