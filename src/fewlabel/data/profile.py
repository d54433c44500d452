"""A table's columns as shares of a few bands: safe to store, and enough to tell when other rows differ."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from fewlabel.arrays import Array
from fewlabel.data.schema import SMALLEST_GROUP
from fewlabel.reading.cells import is_category

Profile = dict[str, dict[str, Any]]


def profile(features: pd.DataFrame) -> Profile:
    """For each column: its common `levels` or its quintiles' `edges`, and the `counts` of its bands.

    Numbers also have the middle of each tenth as `deciles`, their `sizes`, and their count of `zeros`.
    """
    columns: Profile = {}
    for name, cells in features.items():
        if is_category(cells):
            counts = cells.value_counts()
            column: dict[str, Any] = {"levels": sorted(counts.index[counts >= SMALLEST_GROUP])}
        else:
            column = {"edges": np.unique(cells.dropna().quantile([0.2, 0.4, 0.6, 0.8]).fillna(0)).tolist()}
            deciles = cells.dropna().quantile(np.linspace(0.05, 0.95, 10), interpolation="lower").fillna(0)
            column |= {"deciles": deciles.tolist(), "sizes": sizes_of(cells), "zeros": int((cells == 0).sum())}
        columns[name] = column | {"counts": band_counts(column, cells).tolist()}
    return columns


def sizes_of(cells: pd.Series) -> list[float]:
    """A middle and an upper value among those above 0, which show a column's scale."""
    positive = cells[cells > 0]
    return positive.quantile([0.5, 0.8], interpolation="lower").tolist() if len(positive) else []


def band_names(column: dict[str, Any]) -> list[str]:
    if "levels" in column:
        return [*column["levels"], "(other)", "(blank)"]
    return [*(f"≤ {edge:.3g}" for edge in column["edges"]), f"> {column['edges'][-1]:.3g}", "(blank)"]


def band_counts(column: dict[str, Any], cells: pd.Series) -> Array:
    return np.bincount(bands_of(column, cells), minlength=len(band_names(column)))


def bands_of(column: dict[str, Any], cells: pd.Series) -> Array:
    last = len(column["levels" if "levels" in column else "edges"])
    if "levels" in column:
        band = pd.Index(column["levels"], dtype=object).get_indexer(cells)
        band[band < 0] = last
    else:
        band = np.searchsorted(column["edges"], cells.to_numpy(float))
    return np.where(cells.isna(), last + 1, band)


def unlike(known: Profile, features: pd.DataFrame) -> list[str]:
    """The columns whose bands differ beyond chance and by over a tenth of the rows, the most different first."""
    distances = {}
    for name, column in known.items():
        counts = np.array([column["counts"], band_counts(column, features[name])], float)
        counts = counts[:, counts.any(axis=0)]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        chance = chi2.sf(((counts - expected) ** 2 / expected).sum(), max(counts.shape[1] - 1, 1))
        distance = np.abs(np.subtract(*(counts / counts.sum(axis=1, keepdims=True)))).sum() / 2
        if distance > 0.1 and chance < 0.01 / len(known) and expected.sum(axis=1).min() >= 10:
            distances[name] = distance
    return sorted(distances, key=lambda name: -distances[name])
