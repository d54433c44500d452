"""Looking inside another library's fitted object."""

import copy
import pickle
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np


class _Nowhere:
    def write(self, _: object) -> None:
        pass


def objects_in(root: object, stop_at: Callable[[Any], bool] = lambda _: False) -> list[Any]:
    """`root` and every object that it holds, once each, without what is inside those that `stop_at` accepts.

    A pickler finds them, since it also sees into compiled objects such as a k-d tree. Its bytes go nowhere.
    """
    found: dict[int, object] = {}

    class Visitor(pickle.Pickler):
        def persistent_id(self, inner: object) -> int | None:
            if inner is None or isinstance(inner, str | int | float | bytes):
                return None
            found[id(inner)] = inner
            plain_array = isinstance(inner, np.ndarray) and inner.dtype != object
            return 0 if plain_array or stop_at(inner) else None  # any id makes the pickler skip the contents

    Visitor(_Nowhere()).dump(root)
    return list(found.values())


def with_replaced(root: object, pairs: Iterable[tuple[object, object]]) -> Any:
    """A deep copy of `root` that has the second object of each pair wherever it had the first."""
    return copy.deepcopy(root, {id(old): new for old, new in pairs})
