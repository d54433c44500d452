"""Which rows of a training part keep their labels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.spec import Labels
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED
from fewlabel.reading.cells import categories, is_category, key
from fewlabel.reading.headings import match_names

if TYPE_CHECKING:
    from fewlabel.data.table import Table


def hide_labels(
    y: Array,
    ratio: float,
    random: np.random.Generator,
    stratify: bool = False,
    labels: Labels | None = None,
    chances: Array | None = None,
) -> Array:
    """`y` with a share `ratio` of its labels kept, or as many as `labels` says, and at least one of each class.

    Labels are drawn one by one, each in proportion to its row's `chances`.
    """
    labels, order = labels or Labels(), random.permutation(np.flatnonzero(y != UNLABELLED))
    if chances is not None:
        order = order[np.argsort(random.exponential(size=len(order)) / chances[order])]
    classes, counts = np.unique(y[order], return_counts=True)
    if (labels.count or 0) > len(order) or (labels.per_class or 0) > counts.min():
        raise UserError(
            f"A training part has only {len(order):,} labels, and {counts.min():,} of its rarest class. "
            "Lower labels.count or labels.per_class."
        )
    place = np.empty(len(order))  # rows are kept from the lowest place up
    for label in classes:
        own = np.flatnonzero(y[order] == label)
        if labels.per_class:
            place[own] = np.arange(len(own))
        else:
            place[own] = (np.arange(len(own)) + 0.5) / len(own) if stratify else own
        place[own[0]] = -1
    n_kept = labels.count or len(classes) * (labels.per_class or 0) or round(ratio * len(order))
    kept = order[np.argsort(place, kind="stable")[: max(n_kept, len(classes))]]
    hidden = np.full(len(y), UNLABELLED)
    hidden[kept] = y[kept]
    return hidden


def chances_of_a_label(table: Table, labels: Labels) -> Array | None:
    """For each row, from 1 up to `labels.odds`. None if labels go missing at random."""
    if labels.missing_by is None:
        return None
    favour, columns = labels.favour, {**table.audits, **dict(table.features.items())}
    if key(labels.missing_by) in ("outcome", key(table.schema.target)):
        cells = pd.Series(np.array([*table.schema.classes, None], object)[table.y])
        favour = table.schema.classes[table.schema.positive] if favour is None else favour
    elif found := match_names([str(labels.missing_by)], columns):
        cells = pd.Series(columns[found[str(labels.missing_by)]])
    else:
        raise unknown("column for labels.missing_by", labels.missing_by, ["outcome", *columns])
    if favour is None and not is_category(cells):
        ranks = cells.rank()
        return labels.odds ** ((ranks - ranks.min()) / (ranks.max() - ranks.min())).fillna(0.5).to_numpy()
    values = categories(cells)
    if favour is None:
        raise UserError(f"Say with labels.favour which value of '{labels.missing_by}' keeps its labels more often.")
    if key(favour) not in values:
        raise unknown(f"value of '{labels.missing_by}' for labels.favour", favour, sorted(set(values) - {None}))
    return np.where(values == key(favour), labels.odds, 1.0)
