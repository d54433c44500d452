"""Stand-ins for the papers' tables, from one small model of learners.

A learner has an ability and a diligence: standard normals that share 0.4 of a common part. Every column
is a cut or a rescaling of its own standard normal, which correlates with the two as its line below says.
The outcome ranks learners by ability plus diligence plus luck, and cuts the ranking at the class shares.
Sizes, columns, ranges and class shares are the papers'. All else is invented, and tuned to nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fewlabel.arrays import Array
from fewlabel.errors import unknown

SEED = 2025
_SHARED = 0.4  # the correlation between ability and diligence
_LUCK = 0.8  # the deviation of the part of the outcome that no column can predict


class Column(NamedTuple):
    ability: float
    diligence: float
    shape: Callable[[Array], Array]  # from standard normals to the column's values


def _levels(shares: dict[object, float], ability: float = 0.0, diligence: float = 0.0) -> Column:
    """Categories, from the lowest normal to the highest."""
    values, cuts = pd.Series(list(shares)).to_numpy(), np.cumsum(list(shares.values()))[:-1]
    return Column(ability, diligence, lambda z: values[np.searchsorted(cuts, ndtr(z))])


def _bell(mean: float, sd: float, low: float, high: float, digits: int, ability: float = 0.0) -> Column:
    return Column(ability, 0.0, lambda z: np.clip(mean + sd * z, low, high).round(digits))


def _grade(top: int, absent: int, digits: int) -> Column:
    """The lowest quarter hands nothing in, and gets `absent`."""
    return Column(0.5, 0.5, lambda z: np.where(z < -0.67, absent, np.minimum(top * (0.6 + z / 5), top).round(digits)))


def _activity(typical: float, digits: int = 0) -> Column:
    return Column(0.0, 0.7, lambda z: (typical * np.maximum(np.exp(0.8 * z) - 0.4, 0)).round(digits))


_GENDER = _levels({"male": 0.7, "female": 0.3}, diligence=0.1)
_SKILL: dict[object, float] = {"low": 0.2, "medium": 0.45, "high": 0.35}
_INDUSTRIES = [
    "Consulting",
    "PE/VC",
    "Technology",
    "Nonprofit/Gov",
    "Investment Banking",
    "Financial Services",
    "Other",
    "Health Care",
    "Investment Management",
    "CPG",
    "Real Estate",
    "Media/Entertainment",
    "Retail",
    "Energy",
]

# Rows, outcome column, class shares from the weakest learners to the strongest, and the other columns.
_TABLES: dict[str, tuple[int, str, dict[str, float], dict[str, Column]]] = {
    "student": (344, "dropout", {"yes": 0.35, "no": 0.65}, {
        "Gender": _GENDER,
        "Age": _levels({"<32": 0.55, ">=32": 0.45}),
        "Marital status": _levels({"single": 0.5, "married": 0.5}),
        "Children": _levels({4: 0.02, 3: 0.05, 2: 0.18, 1: 0.2, 0: 0.55}, diligence=0.1),
        "Employment status": _levels({"full-time": 0.7, "part-time": 0.18, "unemployment": 0.12}, diligence=0.15),
        "Computer knowledge": _levels({"no": 0.3, "yes": 0.7}, ability=0.3),
        "Computer-skilled job": _levels(_SKILL, ability=0.3),
        **{f"OCS{i}": _levels({0: 0.35, 1: 0.65}, diligence=0.6) for i in (1, 2)},
        **{f"WA{i}": _grade(10, -1, 1) for i in (1, 2)},
    }),
    "eap2024": (445, "Success", {"fail": 0.46, "pass": 0.54}, {
        "Gender": _GENDER,
        **{f"WA{i}": _grade(10, -1, 1) for i in (1, 2, 3, 4)},
    }),
    "cert": (936, "Certificate", {"no": 0.76, "yes": 0.24}, {
        "Mother tongue": _levels({"Greek": 0.6, "English": 0.1, "German": 0.1, "Italian": 0.1, "Other": 0.1}),
        "Education level": _levels({"school": 0.15, "bachelor": 0.35, "master": 0.4, "doctorate": 0.1}, ability=0.3),
        "Employment status": _levels({"employed": 0.65, "self-employed": 0.15, "not employed": 0.2}, diligence=0.1),
        "Current occupation": _levels({"other": 0.25, "public service": 0.25, "education": 0.2, "IT": 0.3}, 0.15),
        "Occupation experience": _bell(12, 8, 0, 45, 0),
        "Work time": _bell(36, 12, 0, 70, 0),
        "Technical skills": _levels(_SKILL, ability=0.3),
        "Digital skills": _levels(_SKILL, ability=0.3),
        "MOOC experience": _levels({"no": 0.45, "yes": 0.55}, diligence=0.15),
        "Study week hrs": _activity(6),
        **{f"W{w} U{u} Grade": _grade(100, 0, 0) for w, units in ((1, 5), (2, 3)) for u in range(1, units + 1)},
        **{f"Mod {i} Grade": _grade(100, 0, 1) for i in (1, 2)},
        "Views Intro": _activity(6),
        "Views Anno": _activity(4),
        **{f"{what} Mod {i}": _activity(n) for what, n in (("Views", 8), ("Posts", 1), ("Discu", 1)) for i in (1, 2)},
        **{f"Conne Mod {i}": _activity(1, 2) for i in (1, 2)},
        **{f"Mod {i} Time": _activity(150) for i in (1, 2)},
    }),
    "mba": (6194, "admission", {"Deny": 0.84, "Waitlist": 0.016, "Admit": 0.144}, {
        "gender": _levels({"Male": 0.64, "Female": 0.36}, diligence=0.1),
        "international": _levels({False: 0.7, True: 0.3}),
        "gpa": _bell(3.25, 0.15, 0, 4, 2, ability=0.7),
        "major": _levels({"Business": 0.3, "STEM": 0.3, "Humanities": 0.4}),
        "race": _levels({"White": 0.33, "Asian": 0.26, "Black": 0.21, "Hispanic": 0.14, "Other": 0.06}),
        "gmat": _bell(650, 50, 0, 800, -1, ability=0.7),
        "work_exp": _bell(5, 1, 1, 9, 0),
        "work_industry": _levels({name: (14 - i) / 105 for i, name in enumerate(_INDUSTRIES)}),
    }),
}  # fmt: skip


def simulate(name: str) -> pd.DataFrame:
    """Make the stand-in for one of the papers' tables. It is the same on every call.

    It has the real table's size, columns, ranges and class shares. Its rows are invented, so scores on it say
    nothing about real students.

    Parameters
    ----------
    name : {"cert", "eap2024", "mba", "student"}
        The table. Their outcomes are `Certificate`, `Success`, `admission` and `dropout`.

    Returns
    -------
    DataFrame
        One row a learner. The outcome is the last column, and is known in every row.

    Examples
    --------
    >>> from fewlabel.data.simulation import simulate
    >>> students = simulate("student")
    >>> students.shape
    (344, 12)
    >>> students["dropout"].value_counts().to_dict()
    {'no': 223, 'yes': 121}
    """
    if name not in _TABLES:
        raise unknown("simulation", name, _TABLES)
    n_rows, outcome, shares, columns = _TABLES[name]
    # The legacy generator, because NumPy promises that its stream never changes.
    random = np.random.RandomState(SEED)
    common, *own = random.standard_normal((3, n_rows))
    ability, diligence = (np.sqrt(_SHARED) * common + np.sqrt(1 - _SHARED) * part for part in own)
    table = {}
    for title, (a, d, shape) in columns.items():
        noise = np.sqrt(1 - a**2 - d**2 - 2 * _SHARED * a * d)  # what brings the column's variance to 1
        table[title] = shape(a * ability + d * diligence + noise * random.standard_normal(n_rows))
    merit = ability + diligence + _LUCK * random.standard_normal(n_rows)
    share_below = merit.argsort().argsort() / n_rows
    cuts = np.cumsum(list(shares.values()))[:-1]
    table[outcome] = np.array(list(shares))[np.searchsorted(cuts, share_below, "right")]
    frame = pd.DataFrame(table)
    if name == "mba":  # as in the public file
        frame.insert(0, "application_id", frame.index + 1)
        frame["race"] = frame["race"].mask(frame["international"])
    return frame
