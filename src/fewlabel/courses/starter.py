"""The starter: a small model that ranks a class before any of its outcomes is known. docs/starter.md is its card."""

import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.features import LAST_WEEK, TOPICS, TYPICAL

FILE = Path(__file__).with_name("starter.json")
COLUMN = "starter"  # its score, as a feature of a course's own model
type Weights = dict[str, float]  # by the name of a term


@functools.cache
def shipped() -> Weights:
    return json.loads(FILE.read_text(encoding="utf-8"))["weights"]


def tested() -> str:
    weeks = json.loads(FILE.read_text(encoding="utf-8"))["roc_auc_by_week"]
    shares = " and ".join(f"{weeks[week]:.0%} of pairs in week {week}" for week in ("2", "8"))
    return (
        f"When tested on other courses, it put a student who later failed or left above one who passed in {shares}. "
        "Guessing gives 50%."
    )


def terms(features: pd.DataFrame) -> pd.DataFrame:
    """Each feature's distance from the typical student's, its square, and its change over the weeks."""
    distance = features[list(TYPICAL)] - pd.Series(TYPICAL)
    progress = np.log(features["week"]) / np.log(LAST_WEEK) - 0.5
    # Work missed has no square, by which handing in what most of the class skipped would count as a risk.
    squares = 2 * distance.drop(columns=TOPICS["missed"]) ** 2
    parts = [distance, squares.add_suffix(" squared"), distance.mul(progress, axis=0).add_suffix(" by week")]
    return pd.concat(parts, axis=1).assign(week=progress)


def log_odds(features: pd.DataFrame, weights: Weights) -> Array:
    """Higher is more at risk. Its level means nothing in another course."""
    return terms(features)[list(weights)].to_numpy() @ np.array(list(weights.values()))
