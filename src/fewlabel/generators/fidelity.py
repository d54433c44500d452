"""How much synthetic rows resemble real ones, as aggregates that are safe to store."""

from typing import Any

import numpy as np
import pandas as pd
from sdmetrics.single_column import KSComplement, TVComplement

from fewlabel.arrays import Array
from fewlabel.data.profile import Profile, band_counts, band_names, bands_of, profile
from fewlabel.generators.base import OUTCOME, complete

_MOST_ROWS = 10_000


def describe(real: pd.DataFrame, classes: list[str], synthetic: pd.DataFrame) -> dict[str, Any]:
    """Compare with the training rows `real`. The synthetic outcome, if any, holds places in `classes`."""
    if synthetic.empty:
        return {"rows": 0}
    real = complete(real)
    known = profile(real)
    columns = {name: _compare(column, real[name], synthetic[name]) for name, column in known.items()}
    is_copy = _row_hashes(synthetic[real.columns]).isin(_row_hashes(real))
    drawn = set(synthetic[OUTCOME].astype(int)) if OUTCOME in synthetic else range(len(classes))
    return {
        "rows": len(synthetic),
        "fidelity": float(np.mean([column["score"] for column in columns.values()])),
        "pair_trends": _pair_trends(known, real, synthetic),
        "copies": int(is_copy.sum()),
        "lost_classes": [name for code, name in enumerate(classes) if code not in drawn],
        "lost_categories": {name: column["lost"] for name, column in columns.items() if column["lost"]},
        "columns": columns,
    }


def _compare(column: dict[str, Any], real: pd.Series, synthetic: pd.Series) -> dict[str, Any]:
    """One column's score, its lost categories, and the share of real and of synthetic rows in each band."""
    # The last band is for blanks, which neither side has.
    bands = band_names(column)[:-1]
    counts = np.array([column["counts"], band_counts(column, synthetic)])[:, :-1]
    real_shares, synthetic_shares = (counts / counts.sum(axis=1, keepdims=True)).round(4).tolist()
    if "levels" in column:
        score = TVComplement.compute(real, synthetic)
        lost = [band for band, n_real, n_synthetic in zip(bands, *counts) if n_real and not n_synthetic]
    else:
        score, lost = KSComplement.compute(real, synthetic), []
    return {"score": float(score), "lost": lost, "bands": bands, "real": real_shares, "synthetic": synthetic_shares}


def _pair_trends(known: Profile, real: pd.DataFrame, synthetic: pd.DataFrame) -> float:
    """How alike the joint shares of each two columns' bands are, from 0 to 1.

    A pair counts by the square of how far its real columns are from independent, so unrelated pairs hide nothing.
    """
    starts = np.cumsum([0, *(len(column["counts"]) for column in known.values())])

    def joint_shares(rows: pd.DataFrame) -> Array:
        rows = rows.sample(min(len(rows), _MOST_ROWS), random_state=0)
        in_band = np.zeros((len(rows), starts[-1]), np.float32)
        for start, (name, column) in zip(starts, known.items()):
            in_band[np.arange(len(rows)), start + bands_of(column, rows[name])] = 1
        return in_band.T @ in_band / len(rows)

    def distances(one: Array, other: Array) -> Array:
        by_pair = np.add.reduceat(np.add.reduceat(np.abs(one - other), starts[:-1]), starts[:-1], axis=1) / 2
        return by_pair[np.triu_indices(len(known), 1)]

    ours, theirs = joint_shares(real), joint_shares(synthetic)
    weights = distances(ours, np.outer(ours.diagonal(), ours.diagonal())) ** 2
    return float(1 - np.average(distances(ours, theirs), weights=weights)) if weights.any() else np.nan


def _row_hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(complete(rows), index=False)
