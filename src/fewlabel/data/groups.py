"""The groups that are audited: those that the user names, and protected attributes that a file has besides."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.privacy import blurred, students_by_value
from fewlabel.data.roles import words_of
from fewlabel.data.schema import MERGED, SMALLEST_GROUP, Sensitive
from fewlabel.errors import unknown
from fewlabel.reading.cells import categories, key, spellings
from fewlabel.reading.columns import CATEGORY, CellReader, Column

_MOST_GROUPS = 10  # a sensitive column with more numbers than this is cut into bands
_PROTECTED_HEADING = (
    r"\b(gender|sex[oe]?|sesso|geschlecht|geslacht|genero|genre|płec|cinsiyet|пол|φυλο|female|male|pronouns?"
    r"|[eé]t[hn]n?i\w*|race|raza|raca|racial|caste|indigenous|aboriginal|minority|национальность|urm|bame"
    r"|hispanic|latin[oax]|sen"
    r"|disab\w*|behinderung|discapacidad|handicap|deficiencia|инвалидность|αναπηρια|special (educational )?needs?"
    r"|relig\w*|faith|konfession|религия|θρησκεια"
    r"|na[tcz]ionali\w*|citizenship|staatsangehorigkeit|(country|place) ?of (birth|origin)|гражданство"
    r"|sexual\w*|transgender|lgbt\w*|pregnan\w*|marital|age|edad|alter|idade|возраст|ηλικια|birth year|year of birth)\b"
    r"|性别|性別|民族|宗教|年龄|国籍|성별"
)
_NOT_A_PERSONS = (
    r"\b(score|marks?|grade|quiz|test|exam|essay|assignment"
    r"|studies|education|account|course|module|lab|notifications?)\b"
)
_GENDERS = (
    {"female", "male"},
    {"woman", "man"},
    {"weiblich", "männlich"},
    {"femenino", "masculino"},
    {"femme", "homme"},
    {"mr", "ms"},
    {"mr", "mrs"},
    {"mr", "miss"},
)


def is_protected(name: str, cells: pd.Series) -> bool:
    """By its heading, or by the values that a gender has."""
    words = words_of(name)
    if re.search(_PROTECTED_HEADING, f"{words} | {key(name)}"):
        return not re.search(_NOT_A_PERSONS, words) or "needs" in words
    values = set(categories(cells.head(2000))) - {None}
    return values == {"f", "m"} or any(pair <= values for pair in _GENDERS)


def audit_priority(name: str) -> tuple[bool, str]:
    """Gender first, whose groups are large enough in most classes; then by name, not by place in the file."""
    return not re.search(r"gender|sex", words_of(name)), key(name)


def sensitive_of(
    name: str, reader: CellReader, person: Array | None, protected: str | None = None, *, blur: bool
) -> Sensitive:
    """`protected` names one group, to set against the rest."""
    cells = reader.table[name]
    if protected is None and cells.nunique() > _MOST_GROUPS and reader.parsed(name).share_of_numbers() == 1:
        column = reader.learn_number(name)
        values = reader.read(column, training=True)
        values = blurred(values, person) if blur else values
        edges = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75], method="lower")).tolist()
        bands = [f"up to {edges[0]:g}", *(f"over {a:g} to {b:g}" for a, b in pairwise(edges)), f"over {edges[-1]:g}"]
        column = replace(column, low=float(np.nanmin(values)), high=float(np.nanmax(values)))
        return Sensitive(column, {str(i): band for i, band in enumerate(bands)}, edges)
    counts, spelt = students_by_value(reader.read(reader.learn_category(name)), person), spellings(cells)
    if protected is not None and key(protected) not in counts:
        raise unknown("group for dataset.protected", protected, [spelt[level] for level in counts.index])
    levels = sorted(counts.index[counts >= SMALLEST_GROUP]) if protected is None else [key(protected)]
    otherwise = MERGED if protected is None else "(everyone else)"
    return Sensitive(Column(name, CATEGORY, levels), {level: spelt[level] for level in levels}, otherwise=otherwise)


def without_small_groups(groups: Array, person: Array | None) -> Array:
    """Groups of too few people are merged into one, which is withheld if it is still too small."""
    is_small = (pd.Series(groups).map(students_by_value(groups, person)) < SMALLEST_GROUP).to_numpy()
    merged = np.where(is_small, MERGED, groups)
    if students_by_value(merged, person).get(MERGED, 0) < SMALLEST_GROUP:
        merged[merged == MERGED] = None
    return merged
