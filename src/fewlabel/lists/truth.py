"""What happened to the students of a list."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.outcomes import read_outcomes
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED
from fewlabel.lists.ids import positions_in
from fewlabel.lists.saved import SavedList
from fewlabel.reading.cells import as_text, categories, key
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.files import read_frame, read_table
from fewlabel.reading.headings import match_names

_NO_OUTCOME = "(no outcome)"


@dataclass
class OutcomeOptions:
    positive: Sequence[str]
    target: str | None = None
    id: str | None = None
    pass_mark: float | None = None
    only_positives: bool = False  # a listed student with no outcome did not have the positive one


@dataclass
class Truth:
    """A row for each student."""

    ids: pd.Series
    is_positive: Array  # 1, 0, or NaN where it is not known
    columns: pd.DataFrame  # the table's others
    outcome: str  # in words, such as "'Fail' or 'Withdrawn'"
    notes: list[str] = field(default_factory=list)


def read_truth(source: Path | pd.DataFrame, first: SavedList, options: OutcomeOptions) -> Truth:
    expected = [str(first.ids.name), "outcome", *filter(None, [options.id, options.target])]
    if isinstance(source, Path):
        raw = read_table(source, expected)
    else:
        has_ids_in_index = source.index.name is not None or first.ids.name == "index"
        raw = read_frame(source.reset_index(drop=not has_ids_in_index or source.index.name in source))
    rows = raw.rows.reset_index(drop=True)
    id_column = _id_column(rows, first, options.id)
    if options.only_positives and rows.shape[1] == 1:
        rows["outcome"] = options.positive[0].split(",")[0]
    target = _target(rows.drop(columns=id_column), first, options)
    is_positive, outcome, notes = _positives(rows, target, options)

    ids = as_text(rows[id_column])
    by_student = pd.Series(is_positive).groupby(ids.array)
    if (differ := by_student.nunique() > 1).any():
        raise UserError(f"The student '{differ.idxmax()}' has two different outcomes. Keep those of one course.")
    is_first = (ids.notna() & ~ids.duplicated()).to_numpy()
    ids, others = ids[is_first], rows[is_first].drop(columns=[id_column, target]).reset_index(drop=True)
    notes = [f"Outcomes are from the column '{target}', and ids from '{id_column}'.", *raw.notes(), *notes]
    return Truth(ids.reset_index(drop=True), by_student.first()[ids].to_numpy(), others, outcome, notes)


def _named(rows: pd.DataFrame, given: str | None, usual: list[str], what: str) -> str | None:
    found = match_names([given] if given else usual, rows.columns)
    if given and not found:
        raise unknown(what, given, rows.columns)
    return next((str(found[name]) for name in [given, *usual] if name in found), None)


def _id_column(rows: pd.DataFrame, first: SavedList, given: str | None) -> str:
    if name := _named(rows, given, [str(first.ids.name), "student"], "column of ids"):
        return name
    if first.ids.name == "line":
        raise UserError(f"{first.name} names students by their line. Train the model with dataset.id.")
    n_found = pd.Series(
        {name: len(set(positions_in(first.ids, cells, "the outcomes")) - {-1}) for name, cells in rows.items()}
    )
    # Small numbers in any column would match ids such as 1, 2 and 3.
    if (n_found > n_found.max() / 2).sum() != 1:
        raise UserError(
            f"Which column of the outcomes has ids such as '{first.ids.iloc[0]}'? Name it with --id. "
            f"The columns are: {', '.join(rows.columns[:40])}."
        )
    return str(n_found.idxmax())


def _target(rows: pd.DataFrame, first: SavedList, options: OutcomeOptions) -> str:
    usual = [first.origin.get("target", "outcome"), "outcome"]
    if name := _named(rows, options.target, usual, "column of outcomes"):
        return name
    if rows.shape[1] == 0:
        raise UserError("The file has ids and no outcomes. If it names only those who had one, add --only-positives.")
    wanted = {key(part) for name in options.positive for part in [name, *name.split(",")]}
    fitting = [name for name, cells in rows.items() if wanted & set(categories(cells))]
    if len(fitting) != 1 and rows.shape[1] != 1:
        raise UserError(
            f"Which column has the outcomes? Name it with --target: {', '.join(fitting or rows.columns[:40])}."
        )
    return str(fitting[0] if fitting else rows.columns[0])


def _positives(rows: pd.DataFrame, target: str, options: OutcomeOptions) -> tuple[Array, str, list[str]]:
    """Outcomes are understood as in training, so `Y` is `Yes`, and `Pending` is not known."""
    written = set(categories(rows[target]))
    names = [part for name in options.positive for part in ([name] if key(name) in written else name.split(","))]
    cells = rows[[target]]
    if written <= {None}:
        raise UserError(f"The column '{target}' has no outcome in it.")
    if options.pass_mark is None and len(written - {None} - set(map(key, names))) == 0:
        if not options.only_positives:
            raise UserError(
                "Every outcome in the file is the positive one. If no other student had it, add --only-positives."
            )
        cells = pd.concat([cells.astype(object), pd.DataFrame({target: [_NO_OUTCOME]})], ignore_index=True)
    try:
        found = [
            read_outcomes(target, CellReader(cells, Hints()), DatasetSpec(positive=name, pass_mark=options.pass_mark))
            for name in names
        ]
    except UserError as error:
        text = str(error).replace("dataset.positive", "--positive").replace("dataset.pass_mark", "--pass-mark")
        # The other options that these messages name are those of training.
        raise UserError(re.sub(r" (If so, say|If it means|Say which).*", " Correct the file.", text)) from None
    y, classes = found[0].y[: len(rows)], found[0].classes
    is_positive = np.where(y == UNLABELLED, np.nan, np.isin(y, [one.positive for one in found]))
    return is_positive, " or ".join(f"'{classes[one.positive]}'" for one in found), found[0].notes
