"""A search's winner beside the default, on the held-out rows."""

from typing import Any

import numpy as np

from fewlabel.evaluation.names import TITLES
from fewlabel.evaluation.statistics import corrected_t

_ARMS = {"default": "the default settings", "no_generator": "its own settings with no generator"}


def against_the_winner(by_role: dict[str, dict[str, Any]], metric: str) -> list[str]:
    """A sentence for each other arm, from the runs' details. With one test set, a gap is a pooled gap."""
    name, sentences = metric.removeprefix("pooled_"), []
    for role, words in _ARMS.items():
        arms = [by_role.get(one, {}) for one in ("winner", role)]
        values = [arm.get("jackknife", arm).get("folds", {}).get(name) for arm in arms]
        if None in values:
            continue
        mean, low, high, _ = corrected_t(np.array(values[0], float) - np.array(values[1], float), np.inf)
        interval = "no interval was measured" if np.isnan(low) else f"95% interval {low:+.3f} to {high:+.3f}"
        doubt = ", so the data cannot tell them apart" if low <= 0 <= high else ""
        sentences.append(
            f"{TITLES.get(metric, metric)} of the search's winner, less that of {words}: "
            f"{mean:+.3f} ({interval}){doubt}."
        )
    return sentences
