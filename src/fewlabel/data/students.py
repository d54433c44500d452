"""Which rows are one student's. Such rows must stay on one side of a split, or a model is tested on what it saw."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError
from fewlabel.labels import UNLABELLED
from fewlabel.reading.cells import as_text

_FEWEST_NAMES = 15  # a column with fewer values is no list of students
_MOST_COPIES = 12  # more equal rows than this are rather students who did nothing


def by_id(ids: pd.Series) -> Array | None:
    """A number for each row, equal for one student's; or None if no student has two rows."""
    codes = pd.factorize(as_text(ids).str.lower())[0]
    if _if_repeated(codes) is None:
        return None
    # Where students have several rows, the rows without an id may all be one student's.
    return pd.factorize(codes)[0]


def _if_repeated(person: Array) -> Array | None:
    """Rows below 0 are each a student of their own."""
    person = np.where(person < 0, person.max() + 1 + np.arange(len(person)), person)
    numbered = pd.factorize(person)[0]
    return numbered if numbered.max() + 1 < len(numbered) else None


def without_an_id(
    rows: pd.DataFrame, features: pd.DataFrame, y: Array, ids: list[str], candidates: list[str]
) -> Array | None:
    """Copies of a row are one student. If a column seems to name students who have several rows, the user is asked.

    `ids` are the columns that were left out as ids, and `candidates` all that might name students.
    """
    ask_about_repeats(rows, y, ids, candidates)
    return by_id(rows[ids[0]]) if ids else _copies(features)


def ask_about_repeats(rows: pd.DataFrame, y: Array, ids: list[str], candidates: list[str]) -> None:
    is_first = ~rows.duplicated().to_numpy()
    distinct = rows[is_first]
    for name in [*ids, *candidates]:
        cells = distinct[name].dropna()
        repeats = cells.nunique() < 0.9 * len(cells)
        if repeats and (name in ids or _names_students(name, distinct, y[is_first])):
            raise UserError(
                f"Do students have several rows each? The column '{name}' suggests it. If so, say dataset.id={name}, "
                "or give another column that names them; their rows then stay together when a model is tested. "
                f"If not, say dataset.keep=[{name}], or leave it out with dataset.drop."
            )


def _names_students(name: str, rows: pd.DataFrame, y: Array) -> bool:
    """In any language: each value goes with one outcome, or has one row for each week or the like."""
    codes, values = pd.factorize(rows[name])
    if len(values) < _FEWEST_NAMES:
        return False
    known = (codes >= 0) & (y != UNLABELLED)
    groups = pd.Series(y[known]).groupby(codes[known]).agg(["size", "nunique", "first"]).query("size > 1")
    if len(groups) and (groups["nunique"] == 1).mean() >= 0.95:
        shares = np.bincount(y[known]) / known.sum()
        pure = groups[groups["nunique"] == 1]
        log_chance = ((pure["size"] - 1) * np.log(shares[pure["first"]])).sum()
        # A mark that the outcome follows is pure too, but there the outcomes come in order.
        in_order = pd.to_numeric(pd.Series(values[pure.index].astype(str)), errors="coerce").to_numpy()
        changes = np.count_nonzero(np.diff(pure["first"].to_numpy()[np.argsort(in_order)]))
        if log_chance < np.log(1e-8) and (np.isnan(in_order).any() or changes > 2 * len(shares)):
            return True
    rows_each = len(rows) / len(values)
    periods = [other for other in rows if other != name and 1 < rows[other].nunique() <= 1.25 * rows_each]
    is_text = (
        rows[name].dtype.kind == "O" and pd.to_numeric(pd.Series(values[:50].astype(str)), errors="coerce").isna().any()
    )
    return is_text and any(not rows.duplicated([name, other]).any() for other in periods)


def _copies(features: pd.DataFrame) -> Array | None:
    """Rows with equal features, unless so few values are possible that different students would share them."""
    pattern = pd.factorize(pd.util.hash_pandas_object(features, index=False))[0]
    size = np.bincount(pattern)[pattern]
    if size.max() == 1:
        return None
    log_expected = np.log(pattern.max() + 1.0)
    for _, cells in features.items():
        codes = pd.factorize(cells, use_na_sentinel=False)[0]
        log_expected = log_expected + np.log(np.bincount(codes)[codes] / len(codes))
    is_copy = (log_expected < 0) & (size <= max(_MOST_COPIES, np.median(size))) & (pattern.max() + 1 >= _FEWEST_NAMES)
    return _if_repeated(np.where(is_copy, pattern, -1))
