"""Do new rows differ from the training rows in a way that makes the list wrong?

A column that has changed is put back as it was, and the scores show whether that matters.
"""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from fewlabel.arrays import Array
from fewlabel.data.profile import Profile, band_counts, sizes_of, unlike
from fewlabel.errors import UserError

_SAMPLE_ROWS = 500
_FEWEST_ROWS = 5  # fewer cannot show that a column has changed
_HARM = 0.35  # the mean change in score, in deviations of the scores, from which the list is wrong
_DRIFT = 0.05  # the change in the mean score from which scores are no longer called probabilities
_GROWTH = 0.33  # in the share of rows that are blank, unseen or of one value
_FEWEST_DECILES = 7  # different ones, for a column to be a measurement
_OTHER_SCALE, _PLAINLY_OTHER_SCALE = 1.6, 8  # the second is for files too short for a test


class _Fault(NamedTuple):
    kind: str
    column: str
    rows: Array  # which it touches
    repaired: pd.Series
    message: str


def judge_shift(
    score: Callable[[pd.DataFrame], Array], profile: Profile, features: pd.DataFrame, accepted: Collection[str]
) -> list[str]:
    """Refuse rows on which the list would be wrong. Returns the columns that move the scores, but harmlessly."""
    random, changed = np.random.default_rng(0), unlike(profile, features)
    faults = list(_faults(profile, features, changed, random))
    if not faults and not changed:
        return []
    made_up = pd.DataFrame({name: _draw(known, _SAMPLE_ROWS, random) for name, known in profile.items()})
    most_change = max(_HARM * score(made_up).std(), 0.01)

    def change(some: list[_Fault]) -> float:
        touched = np.flatnonzero(np.any([fault.rows for fault in some], axis=0))
        rows = random.permutation(touched)[:_SAMPLE_ROWS]
        repaired = features.iloc[rows].assign(**{fault.column: fault.repaired.iloc[rows] for fault in some})
        return float(np.abs(score(repaired) - score(features.iloc[rows])).mean())

    # Ten columns may each matter little and together much, so those with one kind of fault are judged together.
    for kind in dict.fromkeys(fault.kind for fault in faults):
        alike = [fault for fault in faults if fault.kind == kind and fault.column not in accepted]
        if alike and change(alike) > most_change:
            worst, *others = sorted(alike, key=lambda fault: -change([fault]))
            also = f" So it is with {', '.join(repr(fault.column) for fault in others[:8])}." if others else ""
            raise UserError(
                f"{worst.message}{also} If the file is right as it is, say dataset.accept=[{worst.column}]."
            )

    sample = features.iloc[random.permutation(len(features))[:_SAMPLE_ROWS]]
    as_before = sample.assign(**{name: _like_training(profile[name], sample[name], random) for name in changed})
    drifts = abs(score(as_before).mean() - score(sample).mean()) > _DRIFT
    return list(dict.fromkeys([*(changed if drifts else []), *(f.column for f in faults if f.column in accepted)]))


def _faults(
    profile: Profile, features: pd.DataFrame, changed: list[str], random: np.random.Generator
) -> Iterator[_Fault]:
    # Students who have done nothing at all say nothing about a column, unless there is no one else.
    active = features.notna().any(axis=1).to_numpy()
    active |= active.mean() < 0.1
    for name, known in profile.items():
        cells, before = features[name], np.array(known["counts"]) / sum(known["counts"])
        blank, n_active = cells.isna().to_numpy(), active.sum()
        now = band_counts(known, cells[active]) / n_active
        if "levels" not in known and (fault := _zeros_and_blanks(name, known, cells, before[-1])):
            yield fault
        elif _has_grown(before[-1], now[-1], n_active):
            message = (
                f"The model leans on '{name}', which is now blank in {blank.mean():.0%} of the rows. "
                "Fill it in, or train a model without it."
            )
            yield _Fault("empty", name, blank, cells.mask(blank, _draw(known, len(cells), random)), message)
        elif "levels" in known and _has_grown(before[-2], now[-2], n_active):
            unseen = ~blank & ~cells.isin(known["levels"]).to_numpy()
            message = (
                f"The model leans on '{name}', which now has values that it never saw in {unseen.mean():.0%} of the "
                f"rows. Write them as at training ({', '.join(known['levels'][:5])}), or train a model without it."
            )
            yield _Fault("unseen", name, unseen, cells.mask(unseen, _draw(known, len(cells), random)), message)
        elif "levels" not in known and (value := _stand_in(known, cells[active])) is not None:
            rows = (cells == value).to_numpy()
            message = (
                f"The model leans on '{name}', which is now {value:g} in {rows.mean():.0%} of the rows. If that stands "
                "for a value that is not known yet, wait for it, or train a model without the column."
            )
            yield _Fault("stand-in", name, rows, cells.mask(rows, _draw(known, len(cells), random)), message)
        elif "levels" not in known and (ratio := _scale(known, cells, name in changed)):
            size = f"{ratio:.2g} times" if ratio > 1 else f"1/{1 / ratio:.2g} of"
            message = (
                f"The model leans on '{name}', which is on another scale: its values are about {size} those at "
                "training. Convert it, or train again on this scale."
            )
            yield _Fault("scale", name, ~blank, cells / ratio, message)


def _has_grown(share_before: float, share_now: float, n_rows: int) -> bool:
    growth = share_now - share_before
    beyond_chance = binom.sf(round(share_now * n_rows) - 1, n_rows, max(share_before, 0.01)) < 1e-6
    return n_rows >= _FEWEST_ROWS and (growth >= 0.5 or (growth >= _GROWTH and beyond_chance))


def _stand_in(known: dict[str, Any], cells: pd.Series) -> float | None:
    """A number that stands for no measurement: a 0 for work not yet marked, or a code such as -999."""
    deciles, counts = np.array(known["deciles"]), cells.value_counts()
    if len(set(deciles)) < _FEWEST_DECILES or counts.empty:  # a code may well be the same for a whole class
        return None
    if deciles[0] >= 0:
        far_below = counts[(counts.index < -3 * deciles[-1]) & (counts > 1)]
        if len(far_below):
            return float(far_below.index[0])
    value = counts.index[0]
    # Only bands are stored, so the value's band bounds how common it was.
    n_before = (
        known["zeros"] if value == 0 and "zeros" in known else known["counts"][np.searchsorted(known["edges"], value)]
    )
    has_piled_up = _has_grown(n_before / sum(known["counts"]), counts.iloc[0] / len(cells), len(cells))
    return float(value) if has_piled_up and counts.iloc[0] >= _FEWEST_ROWS else None


def _zeros_and_blanks(name: str, known: dict[str, Any], cells: pd.Series, blank_share: float) -> _Fault | None:
    """Missing work is a zero in one export and a blank in another."""
    zero_share = known.get("zeros", np.nan) / sum(known["counts"])
    blank, zero = cells.isna().to_numpy(), (cells == 0).to_numpy()

    def swapped(gone_share: float, gone: Array, new_share: float, new: Array) -> bool:
        expected = gone_share * len(cells)
        return expected >= 3 and gone.sum() <= expected / 5 and new.sum() >= max(2, 3 * new_share * len(cells))

    if swapped(zero_share, zero, blank_share, blank):
        message = (
            f"The model leans on '{name}', which has {blank.sum():,} blanks where the training rows had zeros. "
            f"If a blank there means 0, say dataset.blank=[{name}=0]."
        )
        return _Fault("blanks", name, blank, cells.fillna(0), message)
    if swapped(blank_share, blank, zero_share, zero):
        message = (
            f"The model leans on '{name}', which has {zero.sum():,} zeros where the training rows had blanks. "
            "If a 0 there means no value, empty those cells."
        )
        return _Fault("zeros", name, zero, cells.mask(zero), message)
    return None


def _scale(known: dict[str, Any], cells: pd.Series, has_changed: bool) -> float | None:
    """How many times larger the values have become, if the middle and the upper ones agree on that."""
    if not known["sizes"] or (cells > 0).sum() < _FEWEST_ROWS:
        return None
    ratios = np.array(sizes_of(cells)) / known["sizes"]
    least = _OTHER_SCALE if has_changed else _PLAINLY_OTHER_SCALE
    return float(np.sqrt(ratios.prod())) if (ratios > least).all() or (ratios < 1 / least).all() else None


def _draw(known: dict[str, Any], n_rows: int, random: np.random.Generator) -> Array:
    """Values like the training rows'."""
    if "levels" not in known:
        return random.choice(known["deciles"], n_rows)
    counts = np.array(known["counts"][:-2]) + 1e-9
    return (
        random.choice(np.array(known["levels"], object), n_rows, p=counts / counts.sum())
        if len(counts)
        else np.full(n_rows, None)
    )


def _like_training(known: dict[str, Any], cells: pd.Series, random: np.random.Generator) -> Array:
    """Numbers keep their order, so that what they say about each student stays."""
    if "levels" in known:
        return _draw(known, len(cells), random)
    deciles = known["deciles"]
    return np.interp(cells.rank(pct=True), (np.arange(len(deciles)) + 0.5) / len(deciles), deciles)
