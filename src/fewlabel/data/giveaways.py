"""Columns that are only known with the outcome. A model that uses one tests perfectly, and then finds nobody."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.labels import UNLABELLED
from fewlabel.reading import lms

# The balanced accuracy from which one column is a giveaway. An honest mark comes closer to it than an honest category.
_AGREEMENT = {"category": 0.9, "number": 0.95}
_SURE_AGREEMENT = 0.85  # what the lower end of its interval must reach, so that luck on a few rows does not count
_FEWEST_ROWS = {"category": 5, "number": 10}  # of each side, for perfect agreement to count
_RARE_CHANCE = 1e-4


def giveaway(name: str, cells: pd.Series, y: Array, classes: list[str]) -> str | None:
    """Why the column gives the outcome away, or None."""
    if lms.is_total(name):
        return "a course total, which is only complete when the outcome is"
    known, filled = y != UNLABELLED, cells.notna().to_numpy()
    if (~known).sum() >= 5 and filled[known].mean() >= 0.5 and filled[~known].mean() <= 0.1 * filled[known].mean():
        return "it is filled where the outcome is known, and blank for the rest"
    for code, label in enumerate(classes):
        is_class = y[known] == code
        having = is_class[filled[known]]
        by_chance = is_class.mean() ** having.sum()
        if len(having) >= 5 and having.mean() >= 0.97 and is_class.mean() < 0.8 and by_chance < _RARE_CHANCE:
            return f"only '{label}' students have a value"
        if _only_class_departs(cells[known], is_class):
            return f"only '{label}' students have anything but the usual value"
        if (agreement := _agreement(cells[known], is_class)) is not None:
            return f"it gives the outcome away: alone, it is right for {agreement:.0%} of each class, on average"
    return None


def _only_class_departs(cells: pd.Series, is_class: Array) -> bool:
    """An export may give those who stay a 0 or "Enrolled" in place of a blank."""
    if not 0 < is_class.mean() < 0.5:
        return False
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    departing = is_class[codes != np.bincount(codes[~is_class]).argmax()]
    # An honest sign of trouble can be this pure on a few rows, so it takes more of them than a blank does.
    is_enough = departing.sum() >= max(15, is_class.sum() / 4)
    return bool(is_enough and departing.mean() >= 0.97)


def _agreement(cells: pd.Series, is_class: Array) -> float | None:
    """The balanced accuracy of the best rule on this column alone, if that is too good to be honest."""
    kind = "number" if cells.dtype != object and cells.nunique() > 2 else "category"
    sides = np.array([is_class.sum(), (~is_class).sum()])
    if sides.min() < _FEWEST_ROWS[kind]:
        return None
    hits = _best_cut(cells.to_numpy(float), is_class) if kind == "number" else _by_category(cells, is_class)
    smoothed = (hits + 1) / (sides + 2)
    lower_end = smoothed.mean() - 1.645 * np.sqrt((smoothed * (1 - smoothed) / sides).sum()) / 2
    agreement = float((hits / sides).mean())
    return agreement if agreement == 1 or (agreement >= _AGREEMENT[kind] and lower_end >= _SURE_AGREEMENT) else None


def _by_category(cells: pd.Series, is_class: Array) -> Array:
    """How many of each side are right, where each row is judged by the other rows of its category."""
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    inside = (np.bincount(codes, is_class)[codes] - is_class) / is_class.sum()
    outside = (np.bincount(codes, ~is_class)[codes] - ~is_class) / (~is_class).sum()
    return np.array([(inside > outside)[is_class].sum(), (inside < outside)[~is_class].sum()])


def _best_cut(values: Array, is_class: Array) -> Array:
    """How many of each side are right at the best threshold, with blanks on either side of it."""
    sides, found = np.array([is_class.sum(), (~is_class).sum()]), []
    for sign in (1, -1):
        for blank in (-np.inf, np.inf):
            codes = np.unique(np.where(np.isnan(values), blank, sign * values), return_inverse=True)[1]
            hits = np.column_stack(
                [np.bincount(codes, is_class).cumsum(), sides[1] - np.bincount(codes, ~is_class).cumsum()]
            )
            found.append(hits[(hits / sides).sum(axis=1).argmax()])
    return max(found, key=lambda hits: (hits / sides).sum())
