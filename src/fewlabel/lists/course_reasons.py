"""Reasons from a course's log and marks, set against the class."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.features import TOPICS, TYPICAL, Snapshot
from fewlabel.data.privacy import FEWEST_STUDENTS
from fewlabel.evaluation.shapley import sampled_effects
from fewlabel.lists.reasons import chosen_reasons, is_background, percent
from fewlabel.reading.cells import is_category

# Features that say much the same give one reason.
_TOPICS = {
    "recent": TOPICS["recency"] + TOPICS["trend"],
    "activity": TOPICS["amount"] + TOPICS["regularity"] + TOPICS["breadth"],
    **{topic: TOPICS[topic] for topic in ("missed", "late", "marks")},
}
_SHORTEST_ABSENCE = 3  # days


def course_reasons(seen: Snapshot, extra: pd.DataFrame, risk_of: Callable[[pd.DataFrame], Array]) -> Array:
    """`extra` has the roster's columns that the model uses. `risk_of` scores them together with the features."""
    rows, topics = seen.features.join(extra), [*_TOPICS.values(), *([name] for name in extra)]
    typical = TYPICAL | {name: _usual(cells) for name, cells in extra.items()}

    def risk(is_own: Array) -> Array:
        names = [name for topic, own in zip(topics, is_own) if not own for name in topic]
        return risk_of(rows.assign(**{name: typical[name] for name in names}))

    missed = _missed(seen)
    texts = [_recent(seen), _activity(seen), missed, _late(seen), _marks(seen)]
    texts += [_of_roster(cells, typical[str(name)]) for name, cells in extra.items()]
    # A topic in which a student is no worse than the class is nothing that a tutor could be told.
    effects = np.where(pd.notna(np.column_stack(texts)), sampled_effects(risk, len(topics)), 0)
    background = np.concatenate([np.zeros(len(_TOPICS), bool), is_background(extra)])
    reasons = chosen_reasons(effects, background, lambda topic, students: texts[topic][students])
    is_unseen = seen.facts["events"] == 0
    reasons[is_unseen] = [f"Not seen yet ({percent(1 - is_unseen.mean())} have been)", None, None]
    reasons[is_unseen, 1] = missed[is_unseen]
    return reasons


def _usual(cells: pd.Series) -> object:
    if cells.isna().all():
        return None
    return cells.mode().iloc[0] if is_category(cells) else cells.quantile(0.5, interpolation="lower")


def _of_roster(cells: pd.Series, usual: object) -> Array:
    said = [f"{cells.name} is {cell} (usual in the class: {usual})" for cell in cells.astype(object).fillna("blank")]
    return np.array(said, object)


def _count(number: float, thing: str) -> str:
    return f"{number:,.0f} {thing}" + ("" if number == 1 else "s")


def _first(*choices: tuple[Array, Callable[[int], str]]) -> Array:
    """For each student, the words of the first condition that holds, or None."""
    texts = np.full(len(choices[0][0]), None)
    for holds, words in choices:
        students = np.flatnonzero(holds & pd.isna(texts))
        texts[students] = [words(student) for student in students.tolist()]
    return texts


def _median(values: Array) -> float:
    """One that at least half of the values reach."""
    return float(np.nanquantile(values, 0.5, method="lower"))


def _fewer(seen: Snapshot, name: str, words: Callable[[float], str]) -> tuple[Array, Callable[[int], str]]:
    counts, median = seen.facts[name], _median(seen.facts[name])
    return counts < median, lambda student: f"{words(counts[student])} (most have {median:,.0f} or more)"


def _recent(seen: Snapshot) -> Array:
    away = seen.facts["days since seen"]
    usual = -_median(-away) + 1
    return _first(
        (
            (away > usual) & (away >= _SHORTEST_ABSENCE),
            lambda student: f"Not seen for {away[student]:,.0f} days (most were seen within {usual:,.0f})",
        ),
        _fewer(seen, "active days in 7", lambda days: f"{_count(days, 'active day')} in the last week"),
        _fewer(seen, "events in 7 days", lambda events: f"{_count(events, 'event')} in the last week"),
        (seen.features["trend"].to_numpy() < 0.5, lambda _: "Less active than before, compared with the class"),
    )


def _activity(seen: Snapshot) -> Array:
    """By the count in which the student is furthest behind."""
    choices = {
        "active days": lambda days: f"{_count(days, 'active day')} so far",
        "events": lambda events: f"{_count(events, 'event')} so far",
        "activities": lambda used: f"{_count(used, 'course item')} opened so far",
    }
    weakest = seen.features[list(choices)].to_numpy().argmin(axis=1)
    fewer = [_fewer(seen, name, words) for name, words in choices.items()]
    current = seen.facts["current activities"]
    gap, usual_gap = seen.facts["longest gap"], -_median(-seen.facts["longest gap"])
    return _first(
        *((holds & (weakest == place), words) for place, (holds, words) in enumerate(fewer)),
        *fewer,
        _fewer(seen, "active days in 14", lambda days: f"{_count(days, 'active day')} in the last two weeks"),
        (current < _median(current), lambda _: "Behind most of the class in the current material"),
        (
            gap > usual_gap,
            lambda student: f"Once away for {_count(gap[student], 'day')} (most for {usual_gap:,.0f} at most)",
        ),
    )


def _missed(seen: Snapshot) -> Array:
    work = seen.work

    def words(student: int) -> str:
        missed = np.flatnonzero(work.is_missed[student])
        piece = missed[work.share[missed].argmax()]
        more = f", nor {len(missed) - 1} more" if len(missed) > 1 else ""
        return f"{work.names[piece]} not handed in ({percent(work.share[piece])} have){more}"

    return _first((work.is_missed.sum(axis=1) > 0, words))


def _against_medians(table: Array) -> tuple[Array, Array]:
    """Each cell less its column's median, or 0 where it is unknown; and the medians."""
    medians = pd.DataFrame(table).median().to_numpy(float)
    return np.nan_to_num(table - medians), medians


def _late(seen: Snapshot) -> Array:
    later = np.floor(_against_medians(seen.work.submitted)[0])

    def words(student: int) -> str:
        piece = later[student].argmax()
        return f"{seen.work.names[piece]} handed in {_count(later[student, piece], 'day')} after most"

    return _first((later.max(axis=1, initial=0) > 0, words))


def _marks(seen: Snapshot) -> Array:
    scores, n_marks = seen.work.scores, (~np.isnan(seen.work.scores)).sum(axis=0)
    distance, medians = _against_medians(scores)
    distance = distance / np.maximum(pd.DataFrame(scores).std().fillna(1).to_numpy(float), 1e-9)

    def words(student: int) -> str:
        piece = distance[student].argmin()
        said, n_marked = f"{seen.work.names[piece]} marked {scores[student, piece]:.4g}", n_marks[piece]
        if n_marked < FEWEST_STUDENTS:  # a median would give a classmate's mark away
            return f"{said} (below the few others that are marked so far)"
        of_whom = "class median" if n_marked >= len(scores) / 2 else f"the {n_marked:,} marked so far have a median of"
        return f"{said} ({of_whom} {medians[piece]:.4g})"

    return _first((distance.min(axis=1, initial=0) < 0, words))
