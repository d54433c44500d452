"""How much synthetic rows resemble real ones, as aggregates that are safe to store."""

from typing import Any

import numpy as np
import pandas as pd
from sdmetrics.single_column import KSComplement, TVComplement

from fewlabel.data.profile import band_counts, band_names, profile
from fewlabel.generators.base import OUTCOME, complete


def describe(real: pd.DataFrame, classes: list[str], synthetic: pd.DataFrame) -> dict[str, Any]:
    """Compare with the training rows `real`. The synthetic outcome, if any, holds places in `classes`."""
    if synthetic.empty:
        return {"rows": 0}
    real = complete(real)
    columns = {name: _compare(column, real[name], synthetic[name]) for name, column in profile(real).items()}
    is_copy = _row_hashes(synthetic[real.columns]).isin(_row_hashes(real))
    drawn = set(synthetic[OUTCOME].astype(int)) if OUTCOME in synthetic else range(len(classes))
    return {
        "rows": len(synthetic),
        "fidelity": float(np.mean([column["score"] for column in columns.values()])),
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


def _row_hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(complete(rows), index=False)
