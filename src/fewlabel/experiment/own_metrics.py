"""Metrics that the user names by their `_target_`."""

import re
from annotationlib import Format
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.errors import UserError, one_line
from fewlabel.experiment.options import target_of

_OUR_KEYS = ("_target_", "needs", "lower_is_better")
_TAKEN = (
    r"(balanced_)?accuracy|f1(_macro|_weighted)?|mcc|(roc|pr)_auc(_week.*)?|(rule_)?(precision|recall)(_at_k)?|brier|k"
    r"|calibration_error|labels_used|score_range|(dp|eo)_diff(_mean)?|folds|pseudo_label.*|.*_(std|folds|seconds)"
    r"|(fold|round|control|no_pool|hidden|pooled|signed|synthetic)_.*"
)


@dataclass
class OwnMetric:
    name: str
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z]\w*", self.name) or re.fullmatch(_TAKEN, self.name):
            raise UserError(f"'{self.name}' cannot name a metric: it is one of ours, or is not a plain word.")
        if not isinstance(self.settings, dict):
            raise UserError(f"metrics.{self.name} needs a function, as in +metrics.{self.name}._target_=MODULE.NAME.")
        target_of(f"metric {self.name}", self.settings)
        params.one_of(f"metrics.{self.name}.needs", self.settings.get("needs"), None, "prediction", "score", "classes")

    def __call__(self, y: Array, predicted: Array, score: Array, classes: list[str], positive: int) -> float:
        function = target_of("metric", self.settings)
        needs = self.settings.get("needs")
        if needs is None:
            # A user's annotations may name types that only a type checker imports.
            parameters = signature(function, annotation_format=Format.STRING).parameters
            second = [*parameters, "", ""][1]
            needs = "score" if re.search("score|prob", second) else "prediction"
        if needs == "classes":
            given = np.array(classes)[y], np.array(classes)[predicted]
        else:
            given = (y == positive).astype(int), score if needs == "score" else (predicted == positive).astype(int)
        try:
            return float(
                function(*given, **{key: value for key, value in self.settings.items() if key not in _OUR_KEYS})
            )
        except Exception as error:
            if len(set(given[0])) < 2:  # many metrics are undefined on rows of one class
                return np.nan
            raise UserError(f"The metric {self.name} failed: {one_line(error)}") from error
