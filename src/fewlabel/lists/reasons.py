"""Choosing each student's reasons."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.groups import is_protected
from fewlabel.data.roles import words_of
from fewlabel.lists.risk_list import REASONS

NOTHING = "Nothing stands out"
_LEAST_EFFECT = 0.1  # of the student's largest effect, for another to be worth a mention
_BACKGROUND = (
    r"\b(region|country|city|town|address|postcode|imd|income|parents?|mothers?|fathers?|[mf](edu|job)|family"
    r"|fam(size|sup|rel)|pstatus|guardian|occupation|previous|prev|prior|admission|application|entry|qualification"
    r"|highest education|international|displaced|scholarship|school|gdp|unemployment|inflation"
    r"|registration|joined|studied credits)\b"
)


def is_background(features: pd.DataFrame) -> Array:
    """For each column, by its heading: is it something that a tutor cannot change?"""
    words = pd.Series([words_of(name).replace("'", "") for name in features], dtype=object)
    is_fixed = words.str.count(_BACKGROUND).to_numpy() > 0
    return is_fixed | np.array([is_protected(name, cells) for name, cells in features.items()], bool)


def chosen_reasons(effects: Array, background: Array, describe: Callable[[int, Array], Array]) -> Array:
    """Texts for the topics that raise each student's score most, with what a tutor can act on first.

    `effects` has a column for each topic. `describe(topic, students)` puts the topic into words for those rows.
    """
    n_students, n_reasons = len(effects), len(REASONS)
    least = np.maximum(_LEAST_EFFECT * np.abs(effects).max(axis=1, keepdims=True), 1e-9)
    strength = np.where(effects > least, effects, 0)
    # The strongest topic that can be acted on always has a place, even behind three of background.
    can_act = strength * ~background
    strength[np.arange(n_students), can_act.argmax(axis=1)] += np.where(can_act.any(axis=1), np.inf, 0)
    topics = np.argsort(-strength, axis=1, kind="stable")[:, :n_reasons]
    is_reason = np.take_along_axis(strength, topics, axis=1) > 0
    order = np.argsort(np.where(is_reason, background[topics], 2), axis=1, kind="stable")
    topics = np.take_along_axis(np.where(is_reason, topics, -1), order, axis=1)

    reasons = np.full((n_students, n_reasons), None)
    for topic in np.unique(topics[topics >= 0]):
        students, places = np.nonzero(topics == topic)
        reasons[students, places] = describe(topic, students)
    reasons[topics[:, 0] < 0, 0] = NOTHING
    return reasons


def percent(share: float) -> str:
    """Never 0% or 100% by rounding."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
