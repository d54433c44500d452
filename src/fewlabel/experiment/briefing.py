"""What was understood of a table, and what should make its owner careful."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.profile import profile, unlike
from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.labels import UNLABELLED
from fewlabel.reading.columns import CATEGORY, Column
from fewlabel.trees import DecisionTree


def briefing(table: Table) -> list[str]:
    schema, spec = table.schema, table.spec
    counts = [f"{name} {(table.y == code).sum():,}" for code, name in enumerate(schema.classes)]
    unlabelled = (table.y == UNLABELLED).sum()
    lines = [f"{table.label}: {len(table.y):,} rows ({', '.join(counts)}, unlabelled {unlabelled:,})"]
    if spec.simulated:
        lines.append("  SIMULATED data: its scores say nothing about real students. dataset.path reads the real file.")
    elif spec.credit and not spec.is_own:
        lines.append(f"  Data: {spec.credit}")
    if spec.is_own:
        lines += [f"  {note}" for note in table.notes]
        roles = {
            "Outcome": [f"{schema.target} (ranking by '{schema.classes[schema.positive]}')"],
            "Numbers": [_with_unit(column) for column in schema.columns if column.kind != CATEGORY],
            "Categories": [column.name for column in schema.columns if column.kind == CATEGORY],
            "Audited": list(table.audits),
        }
        lines += [f"  {role}: {', '.join(names)}" for role, names in roles.items() if names]
        lines += [f"  Left out: {name} ({why})" for name, why in table.left_out.items()]
        if set(table.left_out.values()) - {"the id", "the cohort", "dataset.drop", "empty"}:
            lines.append("  To use a column that was left out, name it in dataset.keep.")
        if table.person is not None:
            lines.append("  Some ids repeat. A student's rows stay on one side of each split.")
    return lines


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


def cautions(table: Table) -> list[str]:
    known, found = table.y != UNLABELLED, []
    if table.spec.screen:
        positive = table.y[known] == table.schema.positive
        for name, cells in table.features[known].items():
            if _gives_away(cells, positive):
                found.append(
                    f"The column '{name}' gives the outcome away. Unless it is known when you predict, "
                    "the scores are too good: leave it out with dataset.drop."
                )
    if not known.all() and (columns := unlike(profile(table.features[~known]), table.features[known])):
        advice = "" if table.spec.prevalence else " If you know the true share of the class, set dataset.prevalence."
        found.append(
            f"Labelled and unlabelled rows differ in {', '.join(columns[:5])}, so the known outcomes are not a "
            f"random sample and the scores may not hold for the rest.{advice}"
        )
    return found


def _gives_away(cells: pd.Series, positive: Array) -> bool:
    """Does a tiny tree on this column alone get nearly every row of both classes right?"""
    if min(positive.sum(), (~positive).sum()) < 5:
        return False
    if cells.dtype == object:
        if cells.nunique() > len(cells) / 8:
            return False
        cells = pd.Series(positive, cells.index).groupby(cells.fillna("")).transform("mean")
    X = cells.to_numpy(float)[:, None]
    right = (
        DecisionTree(max_leaf_nodes=2, class_weight="balanced", random_state=0).fit(X, positive).predict(X) == positive
    )
    return bool(np.mean([right[positive].mean(), right[~positive].mean()]) >= 0.98)
