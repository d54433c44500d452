"""Views: the groups of columns that Co-Training gives its models."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fewlabel.arrays import Array
from fewlabel.errors import UserError, unknown
from fewlabel.methods.task import Task


def view_positions(views: Any, names: Iterable[Any], n_columns: int) -> list[Array]:
    """`views` is a list, or a dict by name, of lists of column names or positions."""
    named = {name: i for i, name in enumerate(names)}
    position = {i: i for i in range(n_columns)} | named
    given = list(views.values() if isinstance(views, Mapping) else views)
    for column in (column for view in given for column in view if column not in position):
        raise unknown("column in views", column, named or position)
    return [np.array([position[column] for column in view]) for view in given]


def views_of(method: Any, task: Task) -> list[Array]:
    """The method's `views`, or without them a random split in two."""
    if method.views is None:
        columns = task.random.permutation(task.n_features)
        return [np.sort(half) for half in np.array_split(columns, 2)] if len(columns) > 1 else [columns] * 2
    views = view_positions(method.views, getattr(method, "feature_names_in_", []), task.n_features)
    if len(views) < 2 or not all(map(len, views)):
        raise UserError(f"views must be two or more lists of columns, none empty, got {method.views!r}.")
    return views
