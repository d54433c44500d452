"""What was understood of a table."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.schema import SMALLEST_GROUP
from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.labels import UNLABELLED
from fewlabel.reading.columns import CATEGORY, Column


def briefing(table: Table) -> list[str]:
    schema, spec = table.schema, table.spec
    counts = [f"{name} {(table.y == code).sum():,}" for code, name in enumerate(schema.classes)]
    unlabelled = (table.y == UNLABELLED).sum()
    lines = [f"{table.label}: {len(table.y):,} rows ({', '.join(counts)}, unlabelled {unlabelled:,})"]
    if spec.simulated:
        lines.append("  SIMULATED data: its scores say nothing about real students. dataset.path reads the real file.")
    elif spec.credit and not spec.is_own:
        lines.append(f"  Data: {spec.credit}")
    if table.week is not None:
        n_students = len(table.y) if table.person is None else table.person.max() + 1
        weeks = ", ".join(map(str, np.unique(table.week)))
        lines += [f"  {note}" for note in table.notes]
        lines.append(f"  A row for each of {n_students:,} students in each week that they were enrolled: {weeks}.")
    elif spec.is_own:
        lines += [f"  {note}" for note in table.notes]
        roles = {
            "Outcome": [f"{schema.target} (ranking by '{schema.classes[schema.positive]}')"],
            "Numbers": [_with_unit(column) for column in schema.columns if column.kind != CATEGORY],
            "Categories": [column.name for column in schema.columns if column.kind == CATEGORY],
            "Audited": [_with_ungrouped(name, groups) for name, groups in table.audits.items()],
        }
        lines += [f"  {role}: {', '.join(names)}" for role, names in roles.items() if names]
        lines += [f"  Left out: {name} ({why})" for name, why in table.left_out.items()]
        if set(table.left_out.values()) - {"the id", "the cohort", "dataset.drop", "empty"}:
            lines.append("  To use a column that was left out, name it in dataset.keep.")
        if table.person is not None:
            lines.append(
                "  Some students have several rows, or rows are repeated. Those stay on one side of each split."
            )
    return lines


def _with_ungrouped(name: str, groups: Array) -> str:
    n_rows = int(pd.isna(groups).sum())
    rows_have = "1 row has" if n_rows == 1 else f"{n_rows:,} rows have"
    return f"{name} ({rows_have} no group: blank, or in one of under {SMALLEST_GROUP})" if n_rows else name


def _with_unit(column: Column) -> str:
    if column.unit == "plain":
        return column.name
    if column.unit == "points" and column.out_of:
        return f"{column.name} (out of {column.out_of:g})"
    return f"{column.name} ({'%' if column.unit in ('percent', 'points') else 'seconds'})"


def tested_cohort(table: Table, fold: Fold) -> str:
    assert table.cohort is not None
    trained = [table.cohort_names[number] for number in np.unique(table.cohort[fold.train][fold.y != UNLABELLED])]
    tested, positive = table.cohort_names[table.cohort[fold.test[0]]], table.schema.positive
    return (
        f"  Training on the outcomes of {', '.join(trained)}. Testing on {tested}: {len(fold.test):,} rows with an "
        f"outcome, {(table.y[fold.test] == positive).sum():,} of them '{table.schema.classes[positive]}'."
    )
