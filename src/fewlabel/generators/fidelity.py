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
    real, columns = complete(real), {}
    for name, column in profile(real).items():
        counts = np.array([column["counts"], band_counts(column, synthetic[name])])[:, :-1]
        shares = (counts / counts.sum(axis=1, keepdims=True)).round(4).tolist()
        bands, categorical = band_names(column)[:-1], "levels" in column
        columns[name] = {
            "score": float((TVComplement if categorical else KSComplement).compute(real[name], synthetic[name])),
            "lost": [band for band, old, new in zip(bands, *counts) if categorical and old and not new],
            "bands": bands,
            "real": shares[0],
            "synthetic": shares[1],
        }
    hashes = [pd.util.hash_pandas_object(complete(rows[real.columns]), index=False) for rows in (synthetic, real)]
    drawn = set(synthetic[OUTCOME].astype(int)) if OUTCOME in synthetic else range(len(classes))
    return {
        "rows": len(synthetic),
        "fidelity": float(np.mean([column["score"] for column in columns.values()])),
        "copies": int(hashes[0].isin(hashes[1]).sum()),
        "lost_classes": [name for code, name in enumerate(classes) if code not in drawn],
        "lost_categories": {name: column["lost"] for name, column in columns.items() if column["lost"]},
        "columns": columns,
    }
