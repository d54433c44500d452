"""Views: the groups of columns that Co-Training gives its models."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from sklearn.base import BaseEstimator

from fewlabel.arrays import Array
from fewlabel.errors import UserError, unknown
from fewlabel.methods.task import Task

type View = Sequence[Hashable]  # column names or positions
type Views = Sequence[View] | Mapping[str, View]


def view_positions(views: Views, names: Iterable[Hashable], n_columns: int) -> list[Array]:
    """Each view as column positions. `views` is a list, or a dict by name, of lists of column names or positions."""
    by_name = {name: i for i, name in enumerate(names)}
    position: dict[Hashable, int] = {i: i for i in range(n_columns)}
    position.update(by_name)
    positions = []
    for view in views.values() if isinstance(views, Mapping) else views:
        for column in view:
            if column not in position:
                raise unknown("column in views", column, by_name or position)
        positions.append(np.array([position[column] for column in view]))
    return positions


def views_of(method: BaseEstimator, task: Task) -> list[Array]:
    """The method's `views`, or without them a random split in two."""
    if method.views is None:
        columns = task.random.permutation(task.n_features)
        if len(columns) == 1:
            return [columns, columns]
        return [np.sort(half) for half in np.array_split(columns, 2)]
    views = view_positions(method.views, getattr(method, "feature_names_in_", []), task.n_features)
    if len(views) < 2 or not all(map(len, views)):
        raise UserError(f"views must be two or more lists of columns, none empty, got {method.views!r}.")
    return views
