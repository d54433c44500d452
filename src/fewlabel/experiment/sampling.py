"""Are the known outcomes a sample that a yes or no, and a probability, can rest on?"""

from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from fewlabel.data.encoding import Encoder
from fewlabel.data.splits import LabelledKFold
from fewlabel.data.table import Table
from fewlabel.labels import UNLABELLED

_SAMPLE_ROWS = 3000
_FEWEST_ROWS = 10
# Labelled and unlabelled rows plainly differ in risk when the gap is this many deviations, and standard errors.
_GAP, _STANDARD_ERRORS = 0.3, 3


class Sampling(NamedTuple):
    caution: str = ""
    ranks_only: bool = False  # the model may give no yes or no, and no probability


def judge_sampling(table: Table) -> Sampling:
    spec, positive = table.spec, table.schema.classes[table.schema.positive]
    if not spec.is_private:
        return Sampling()
    if spec.blank_outcome is not None and (spec.screen or spec.weekly) and table.only_positives_written:
        problem = f"Only '{positive}' outcomes are known, and the blanks may hold more of them."
    elif _differ_in_risk(table):
        problem = "The known outcomes are no random sample: their students' risk differs plainly from the others'."
    else:
        return Sampling()
    if spec.prevalence is not None:
        return Sampling(
            f"{problem} Predictions follow dataset.prevalence, and the test scores describe the known outcomes."
        )
    advice = f"For predictions too, give the share of '{positive}' that you expect with dataset.prevalence."
    return Sampling(f"{problem} So the model only ranks: it gives no yes or no, and no probability. {advice}", True)


def _differ_in_risk(table: Table) -> bool:
    """A simple model scores the labelled rows that it has not seen, and the unlabelled ones."""
    known, random = table.y != UNLABELLED, np.random.default_rng(0)
    # A later cohort has no outcomes yet, which says nothing about how the earlier ones were sampled.
    comparable = np.ones(len(known), bool) if table.cohort is None else np.isin(table.cohort, table.cohort[known])
    if table.person is not None:
        comparable &= np.isin(np.arange(len(known)), np.unique(table.person, return_index=True)[1])
    labelled, others = (
        random.permutation(np.flatnonzero(side & comparable))[:_SAMPLE_ROWS] for side in (known, ~known)
    )
    is_positive = (table.y[labelled] == table.schema.positive).astype(int)
    if len(others) < _FEWEST_ROWS or np.bincount(is_positive, minlength=2).min() < 3:
        return False
    rows = table.features.iloc[np.concatenate([labelled, others])]
    X, X_others = np.split(Encoder(flag_missing=True).fit(rows).transform(rows).clip(-4, 4), [len(labelled)])
    # Each model's level is its own, so each held-out row is set against the same model's scores for the others.
    gaps, spreads = [], []
    for train, test in LabelledKFold(3).split(X, is_positive):
        model = LogisticRegression(alpha=1 / 0.3, max_iter=300).fit(X[train], is_positive[train])
        on_others = model.decision_function(X_others)
        gaps += list(model.decision_function(X[test]) - on_others.mean())
        spreads.append(on_others.var())
    gap, variances = abs(np.mean(gaps)), np.array([np.var(gaps), np.mean(spreads)])
    standard_error = np.sqrt((variances / [len(labelled), len(others)]).sum())
    return bool(gap > _GAP * np.sqrt(variances.mean()) and gap > _STANDARD_ERRORS * standard_error)
