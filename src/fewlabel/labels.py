"""The mark of an unlabelled row."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from fewlabel.arrays import Array

UNLABELLED = -1


def encode_labels(y: Any) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them. -1, "-1", None and NaN become UNLABELLED."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    # A list must not go through NumPy's guess of a type, which turns NaN among texts into the class "nan".
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    values = values if values.ndim == 1 else column_or_1d(values, warn=True)
    known = _is_known(values)
    if not known.any():
        raise ValueError("y has no labelled row: every value is -1, None or NaN.")
    labels = np.array(values[known].tolist()) if values.dtype == object else values[known]
    if labels.dtype.kind != "i":  # whole numbers always pass, and the check takes as long as fitting a tree
        check_classification_targets(labels)
    codes = np.full(len(values), UNLABELLED)
    classes, codes[known] = np.unique(labels, return_inverse=True)
    return classes, codes


def _is_known(values: Array) -> Array:
    if values.dtype.kind == "i":
        return values != UNLABELLED
    series = pd.Series(values)
    marks = [-1, "-1", "-"] if values.dtype == "U1" else [-1, "-1"]  # one-letter arrays cut "-1" short
    return ~(series.isna() | series.isin(marks)).to_numpy()


def labelled_accuracy(y: Any, predicted: Array, sample_weight: Any = None) -> float:
    """Accuracy on the rows that have a label."""
    classes, codes = encode_labels(y)
    known = codes != UNLABELLED
    weight = None if sample_weight is None else np.asarray(sample_weight)[known]
    return float(accuracy_score(classes[codes[known]], predicted[known], sample_weight=weight))
