"""The outcome column as classes. Where two values may be one class, the user is asked."""

import itertools
import re
import unicodedata
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.privacy import FEWEST_STUDENTS, count_students, students_by_value
from fewlabel.data.spec import DatasetSpec, pairs_of
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED
from fewlabel.reading.cells import as_text, categories, key, spellings
from fewlabel.reading.columns import OTHER, CellReader
from fewlabel.reading.limits import within_limit

_NOT_KNOWN = (
    r"unknown|unk|not (yet )?(known|available|decided|graded)|tb[acd]|to be \w+|pending|in progress|ongoing|undecided"
    r"|undetermined|no (data|outcome|result)|missing|\?+|#.*|unbekannt|offen|inconnue?|en cours|desconoc?ido"
    r"|n\.a|still \w+"
    r"|desconhecido|pendiente|sconosciuto|onbekend|nieznany|bilinmiyor|неизвестно|άγνωστο|未知"
)
_YES, _NO = {"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}


class Outcomes(NamedTuple):
    y: Array  # places in `classes`, or UNLABELLED
    classes: list[str]
    positive: int
    notes: list[str]
    only_positives_written: bool  # and every other row has `blank_outcome`

    def shareable(self, person: Array | None) -> Outcomes:
        """Without any class that too few students have, unless the user typed it as the positive one."""
        counts = students_by_value(self.y, person).drop([self.positive, UNLABELLED], errors="ignore")
        rare = list(counts.index[counts < FEWEST_STUDENTS])
        if not rare:
            return self
        if len(rare) == len(counts):
            merged = f"not {self.classes[self.positive]}"
        elif count_students(np.isin(self.y, rare), person) >= FEWEST_STUDENTS:
            merged = OTHER
        else:  # a model would learn to point at the few who are "(other)"
            merged = self.classes[counts.idxmax()]
        names = [merged if code in rare else name for code, name in enumerate(self.classes)]
        classes = list(dict.fromkeys(names))
        new_code = np.array([*map(classes.index, names), UNLABELLED])
        note = f"Outcomes that fewer than {FEWEST_STUDENTS} students have count as '{merged}'."
        return self._replace(
            y=new_code[self.y], classes=classes, positive=int(new_code[self.positive]), notes=[*self.notes, note]
        )


def read_outcomes(name: str, reader: CellReader, spec: DatasetSpec) -> Outcomes:
    cells = reader.table[name]
    if spec.pass_mark is not None:
        marks = reader.read(reader.learn_number(name), training=True)
        cells = pd.Series(np.where(marks < spec.pass_mark, "fail", "pass")).mask(np.isnan(marks))
    written = pd.Series(categories(cells, spec.missing))
    if spec.blank_outcome is not None:
        cells = as_text(cells).fillna(spec.blank_outcome)
    values = pd.Series(categories(cells, spec.missing))
    counts, spelt = values.value_counts(), spellings(cells)
    told = {key(value): meaning for value, meaning in pairs_of("dataset.outcomes", spec.outcomes).items()}
    for value in told.keys() - spelt.keys():
        raise unknown("outcome in dataset.outcomes", value, spelt.values())
    spelt = {key(meaning): meaning for meaning in told.values()} | spelt
    meanings = {value: key(told[value]) or None if value in told else value for value in counts.index}
    within_limit(
        "classes", len(set(meanings.values()) - {None}), f"The outcome '{name}'", "For a grade, set dataset.pass_mark."
    )
    if spec.screen:
        meanings = _same_classes(meanings, settled={*told, *map(key, told.values())}, positive=key(spec.positive))
        _refuse_lookalikes(name, sorted({meaning for meaning in meanings.values() if meaning}), set(told), spelt)
    notes = [
        f"'{spelt[value]}' in {name} ({counts[value]:,} rows) counts as "
        + (f"'{spelt[meaning]}'." if meaning else "not known.")
        for value, meaning in meanings.items()
        if meaning != value
    ]
    y, keys = pd.factorize(values.map(meanings), sort=True)
    classes = [spelt[value] for value in keys]
    if len(classes) < 2:
        known = f"only one class, '{classes[0]}'" if classes else "no known value"
        raise UserError(
            f"The outcome '{name}' has {known}. Give known outcomes of at least two classes, "
            "or say what a blank means with dataset.blank_outcome."
        )
    if spec.positive is None:
        raise UserError(f"Name the class to rank by with dataset.positive. Choose from: {', '.join(classes)}.")
    positive = meanings.get(key(spec.positive), key(spec.positive))
    if positive not in keys:
        raise unknown("class for dataset.positive", spec.positive, classes)
    only_positives = set(written.map(meanings).dropna()) == {positive}
    return Outcomes(np.where(y < 0, UNLABELLED, y), classes, list(keys).index(positive), notes, only_positives)


def _same_classes(meanings: dict[str, str | None], settled: set[str], positive: str) -> dict[str, str | None]:
    """Words for "not known" get no class, and spellings of one class get the longest of them."""
    classes = {meaning for meaning in meanings.values() if meaning}
    classes -= {value for value in classes - settled - {positive} if re.fullmatch(_NOT_KNOWN, value)}

    def identity(value: str) -> str:
        if classes <= _YES | _NO:
            return "yes" if value in _YES else "no"
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", value))  # "sí" and "si"
        return re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])", "", bare)  # "drop out" and "drop-out"

    longest = {identity(value): value for value in sorted(classes, key=lambda value: (len(value), value))}
    return {value: longest[identity(meaning)] if meaning in classes else None for value, meaning in meanings.items()}


def _refuse_lookalikes(name: str, classes: list[str], settled: set[str], spelt: dict[str, str]) -> None:
    if len(classes) == 2:  # they cannot be one
        return
    for third in set(classes) & {"-1", "u"} - settled:
        if set(classes) - {third} <= _YES | _NO:
            value = spelt[third]
            raise UserError(
                f"Does {value} in '{name}' mean that the outcome is not known? "
                f"If so, say dataset.outcomes=[{value}=]; if it is a class, say dataset.outcomes=[{value}={value}]."
            )
    for short, long in itertools.combinations(sorted(classes, key=len), 2):
        if {short, long} & settled or not (short + long).replace(" ", "").isalpha():
            continue
        abbreviates = long.startswith(short) and (len(short) == 1 or " " not in long)
        misspells = short[0] == long[0] and " " not in short and SequenceMatcher(None, short, long).ratio() > 0.8
        if abbreviates or misspells:
            first, second = spelt[short], spelt[long]
            raise UserError(
                f"Are '{first}' and '{second}' in '{name}' one outcome? "
                f"If so, say dataset.outcomes=[{first}={second}]; if not, say dataset.outcomes=[{first}={first}]."
            )
