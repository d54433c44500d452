"""The top of a list in plain words, and the simplest rule to set beside it."""

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.evaluation.scores import roc_auc
from fewlabel.reading.cells import is_category

_ROWS_TO_CHOOSE_ON = 20_000
_FEWEST_IN_A_CATEGORY = 10


def found_in_top(n_found: float, k: int, share: float, outcome: str, whose: str = "your") -> str:
    """`share` is that of the outcome in the whole class."""
    return (
        f"{n_found:,.0f} of {whose} top {k:,} had the outcome {outcome}; picking at random would find {k * share:,.0f}."
    )


def best_single_column(features: pd.DataFrame, positive: Array) -> tuple[str, Array]:
    """The rule on one column with the highest ROC AUC on these rows: its words, and each row's risk by it."""
    some = slice(None, None, max(1, len(positive) // _ROWS_TO_CHOOSE_ON))
    best_auc, best = 0.5, ("there is none", np.zeros(len(positive)))
    for name, cells in features.items():
        if is_category(cells):
            counts = cells.value_counts()
            rates = pd.Series(positive).groupby(cells.to_numpy()).mean()[counts.index[counts >= _FEWEST_IN_A_CATEGORY]]
            riskiest = rates.index[rates > positive.mean()]
            rules = {f"by {name}": cells.map(rates[riskiest]).fillna(0).to_numpy(float)}
        else:
            values = cells.fillna(cells.median()).fillna(0).to_numpy(float)
            rules = {f"highest {name}": values, f"lowest {name}": -values}
        for words, risk in rules.items():
            if (auc := roc_auc(positive[some], risk[some])) > best_auc:
                best_auc, best = auc, (words, risk)
    return best
