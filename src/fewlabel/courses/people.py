"""Finding the same student in tables that name them differently."""

import re

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.settings import Settings
from fewlabel.errors import UserError
from fewlabel.reading.cells import as_text, key

_NAMING = r"id|name|student|user|login|mail|learner|nombre|nom\b|apellido|matri[ck]"
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)")
_FIRST_NAME, _SURNAME = (
    ("first name", "given name", "vorname", "nombre", "prénom"),
    ("last name", "surname", "nachname", "apellido(s)", "apellidos", "nom"),
)


def ways_of_naming(table: pd.DataFrame, settings: Settings) -> dict[str, pd.Series]:
    """Each column that may name students, the user's choice first; and full names as a log writes them."""
    chosen = settings.heading("student", table.columns)
    likely = [
        name for name in table if re.search(_NAMING, key(name)) and not re.search(r"\(\d+\)|\(real\)|:", key(name))
    ]
    ways = {
        name: as_text(table[name]) for name in dict.fromkeys([*filter(None, [chosen]), *likely] or table.columns[:1])
    }
    first, last = settings.heading("", table.columns, *_FIRST_NAME), settings.heading("", table.columns, *_SURNAME)
    if first and last:
        ways = {name: cells for name, cells in ways.items() if name not in (first, last)}
        ways["full name"] = as_text(table[first]) + " " + as_text(table[last])
    for name, cells in list(ways.items()):
        if cells.str.contains(", ").fillna(False).mean() > 0.5:  # Canvas's "Surname, Name"
            ways[f"{name}, turned round"] = cells.str.replace(r"^(.*), (.*)$", r"\2 \1", regex=True)
    return ways


def _keys(cells: pd.Series, *, exact: bool) -> pd.Series:
    """A spreadsheet drops an id's leading zeros, and people vary a name's case."""
    codes, distinct = pd.factorize(cells)
    keys = [str(value) if exact else _LEADING_ZEROS.sub("", key(value)) for value in distinct.tolist()]
    return pd.Series(np.array([*keys, None], dtype=object)[codes]).replace("", None)


def match(known: list[dict[str, pd.Series]], named: dict[str, pd.Series], source: str) -> Array:
    """For each row of `source`, its student's position in the class, or -1.

    `known` has the ways of naming the class. The pair of ways that finds most students is used.
    """
    best, most = None, (0, False)
    for ours in (cells for ways in known for cells in ways.values()):
        # Ids that differ only in case are different ids.
        loose_keys = _keys(ours, exact=False)
        exact = loose_keys.nunique() < ours.nunique()
        own_keys = _keys(ours, exact=True) if exact else loose_keys
        for theirs in named.values():
            their_keys = _keys(theirs, exact=exact)
            found = own_keys[own_keys.isin(their_keys.dropna().unique())]
            if (len(found), found.is_unique) > most:
                best, most = (ours, found, their_keys), (len(found), found.is_unique)
    if best is None:
        return np.full(len(next(iter(named.values()))), -1)
    ours, found, their_keys = best
    if not found.is_unique:
        raise UserError(
            f"Several students are called '{ours.iloc[found.index[found.duplicated()][0]]}', and {source} does not "
            "tell them apart. Give both tables a column of ids; for a Moodle log, give the roster Moodle's user ids."
        )
    return their_keys.map(pd.Series(found.index, found)).fillna(-1).to_numpy(int)
