"""A dataset with its columns' roles settled."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data import roles
from fewlabel.data.catalogue import raw_rows
from fewlabel.data.schema import (
    CATEGORY,
    FRACTION,
    MERGED,
    NUMBER,
    PERCENT,
    SMALLEST_GROUP,
    Schema,
    Sensitive,
    without_small_groups,
)
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError, unknown
from fewlabel.labels import UNLABELLED
from fewlabel.reading.cells import NumberReader, as_text, categories, key, spellings
from fewlabel.reading.limits import within_limit


@dataclass
class Table:
    spec: DatasetSpec
    schema: Schema
    features: pd.DataFrame
    y: Array  # places in schema.classes, or UNLABELLED
    audits: dict[str, Array]  # groups by sensitive column; the gaps are measured on the last
    person: Array | None = None  # equal for rows of one student, where any student has two
    cohort: Array | None = None  # 0 for the earliest
    views: dict[str, list[str]] | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    fingerprint: str = ""

    @property
    def groups(self) -> Array | None:
        return list(self.audits.values())[-1] if self.audits else None

    @property
    def label(self) -> str:
        return self.spec.label


def load_table(spec: DatasetSpec, raw: pd.DataFrame | None = None) -> Table:
    """The table that `spec` describes. `raw` holds its rows, if they have been read already."""
    raw = raw_rows(spec) if raw is None else raw
    if spec.max_rows and len(raw) > spec.max_rows:
        raw = raw.sample(spec.max_rows, random_state=0).sort_index()
    by_key = {key(name): name for name in raw.columns}

    def column(role: str, name: str | None) -> str:
        if name is None:
            raise UserError(f"Name the outcome with dataset.{role}. Choose from: {', '.join(raw.columns[:60])}.")
        if key(name) not in by_key:
            raise unknown(f"column for dataset.{role}", name, raw.columns)
        return by_key[key(name)]

    target, numbers = column("target", spec.target), NumberReader(raw, spec.decimal, spec.missing)
    y, classes, positive = _outcome(raw[target], target, numbers, spec)
    sensitive = [column("sensitive", name) for name in spec.sensitive]
    # A public file may come without the id, or the late columns, that its description names.
    id_column = column("id", spec.id) if spec.id and (spec.screen or key(spec.id) in by_key) else None
    cohort = column("cohort", spec.cohort) if spec.cohort else None
    if target in (*sensitive, id_column, cohort):
        raise UserError(f"'{target}' is the outcome, so it cannot also be the id, the cohort or a sensitive column.")
    left_out = {by_key[key(name)]: "known too late" for name in spec.late if key(name) in by_key}
    left_out |= {column("drop", name): "dataset.drop" for name in spec.drop}
    left_out |= {} if spec.sensitive_as_feature else dict.fromkeys(sensitive, "sensitive: audited only")
    left_out |= {name: why for name, why in ((id_column, "the id"), (cohort, "the cohort")) if name}
    declared = {column("categorical", name) for name in spec.categorical}
    kinds: dict[str, str] = {}
    for name in raw.columns:
        if name != target and name not in left_out:
            kind, why_not = (CATEGORY, None) if name in declared else _kind(name, raw[name], numbers, spec.screen)
            (left_out if why_not else kinds)[name] = why_not or kind

    audited = [_sensitive(raw[name], name, numbers, spec, first=name == sensitive[0]) for name in sensitive]
    schema = Schema(kinds, audited, classes, positive, target, id_column, spec.decimal, spec.missing)
    features = _informative(schema.features(raw), schema, left_out, spec.screen)
    audits = {name: without_small_groups(groups) for name, groups in schema.audits(raw).items()}
    views = {
        view: [by_key[key(name)] for name in names if by_key.get(key(name)) in kinds]
        for view, names in (spec.views or {}).items()
    }
    views = {view: names for view, names in views.items() if names}
    table = Table(spec, schema, features, y, audits, views=views if len(views) > 1 else None, left_out=left_out)
    table.person = _persons(raw[id_column]) if id_column else None
    table.cohort = _cohorts(raw[cohort], cohort) if cohort else None
    table.fingerprint = _fingerprint(table)
    return table


def _outcome(cells: pd.Series, name: str, numbers: NumberReader, spec: DatasetSpec) -> tuple[Array, list[str], int]:
    if spec.pass_mark is not None:
        marks = numbers.read(name)
        cells = pd.Series(np.where(marks < spec.pass_mark, "fail", "pass")).mask(np.isnan(marks))
    if spec.blank_outcome is not None:
        cells = as_text(cells).fillna(spec.blank_outcome)
    y, keys = pd.factorize(categories(cells, spec.missing), sort=True)
    within_limit("classes", len(keys), f"The outcome '{name}'", "For a grade, set dataset.pass_mark.")
    spelled = spellings(cells)
    classes = [spelled[k] for k in keys]
    if len(classes) < 2:
        known = f"only one class, '{classes[0]}'" if classes else "no known value"
        raise UserError(
            f"The outcome '{name}' has {known}. Give known outcomes of at least two classes, "
            "or say what a blank means with dataset.blank_outcome."
        )
    if spec.positive is None:
        raise UserError(f"Name the class to rank by with dataset.positive. Choose from: {', '.join(classes)}.")
    if key(spec.positive) not in keys:
        raise unknown("class for dataset.positive", spec.positive, classes)
    return np.where(y < 0, UNLABELLED, y), classes, list(keys).index(key(spec.positive))


def _kind(name: str, cells: pd.Series, numbers: NumberReader, screen: bool) -> tuple[str, str | None]:
    """A column's kind, and why it is no feature, if it is none."""
    share = numbers.share(name) if cells.dtype.kind not in "bmM" else 0
    # A few words among many numbers are notes such as "absent", which `read` asks the user about.
    if share < 1 and (share < 0.5 or cells.nunique() <= 6):
        return CATEGORY, roles.unfit_text(name, cells) if screen else None
    try:
        values = numbers.read(name)
    except UserError:
        if screen and (why_not := roles.unfit_label(name)):
            return CATEGORY, why_not
        raise
    kind = PERCENT if numbers.is_percent(name) else NUMBER if (np.abs(values) > 1).any() else FRACTION
    return kind, roles.unfit_numbers(name, values) if screen else None


def _informative(features: pd.DataFrame, schema: Schema, left_out: dict[str, str], screen: bool) -> pd.DataFrame:
    width = 0
    for name, count in features.nunique().items():
        varies = count > 1 or (count == 1 and features[name].isna().any())
        if count == 0 or (screen and not varies):
            left_out[name] = "empty" if count == 0 else "the same for everyone"
            del schema.kinds[name]
        elif schema.kinds[name] == CATEGORY:
            within_limit("categories", count, f"The column '{name}'", "Leave it out with dataset.drop.")
            width += count
        else:
            width += 1
    if not schema.kinds:
        reasons = "; ".join(f"{name}: {why}" for name, why in left_out.items())
        raise UserError(f"No column is left to predict from ({reasons or 'there is only the outcome'}).")
    within_limit("cells once encoded", width * len(features), "The table", "Leave columns out with dataset.drop.")
    return features[list(schema.kinds)]


def _sensitive(cells: pd.Series, name: str, numbers: NumberReader, spec: DatasetSpec, first: bool) -> Sensitive:
    if cells.nunique() > 10 and numbers.share(name) == 1 and not (first and spec.protected):
        edges = np.unique(np.nanquantile(numbers.read(name), [0.25, 0.5, 0.75], method="lower")).tolist()
        bands = [f"up to {edges[0]:g}", *(f"over {a:g} to {b:g}" for a, b in pairwise(edges)), f"over {edges[-1]:g}"]
        return Sensitive(name, {str(i): band for i, band in enumerate(bands)}, edges)
    counts, spelled = pd.Series(categories(cells, spec.missing)).value_counts(), spellings(cells)
    if first and spec.protected is not None:
        if key(spec.protected) not in counts:
            raise unknown("group for dataset.protected", spec.protected, [spelled[k] for k in counts.index])
        return Sensitive(name, {key(spec.protected): spelled[key(spec.protected)]}, otherwise="(everyone else)")
    return Sensitive(name, {k: spelled[k] for k in sorted(counts.index[counts >= SMALLEST_GROUP])}, otherwise=MERGED)


def _persons(ids: pd.Series) -> Array | None:
    person = pd.factorize(as_text(ids).str.lower())[0]
    person[person < 0] = person.max() + 1 + np.arange((person < 0).sum())
    return person if person.max() + 1 < len(person) else None


_SEASONS = {"winter": 1, "spring": 2, "summer": 3, "autumn": 4, "fall": 4}


def _cohorts(cells: pd.Series, name: str) -> Array:
    """Cohorts in order of time: by a four-digit year, then a season, then the remaining text and numbers."""
    codes, keys = pd.factorize(categories(cells))
    if (codes < 0).any():
        raise UserError(f"The cohort column '{name}' has no value in {cells.index.name} {cells.index[codes < 0][0]}.")
    if unclear := [k for k in keys if not re.search(r"\d", k) or re.match(r"\d\d?[-/.]\d\d?[-/.]\d+", k)]:
        raise UserError(
            f"Cannot tell when the cohort '{unclear[0]}' was. Write cohorts like 2024, 2024-09 or Fall 2024."
        )

    def when(text: str) -> tuple[object, ...]:
        season = [order for word, order in _SEASONS.items() if word in text]
        return re.findall(r"(?<!\d)\d{4}", text)[:1], season, re.sub(r"\d+", lambda m: m[0].zfill(9), text)

    order = sorted(keys, key=when)
    return np.array([order.index(k) for k in keys])[codes]


def _fingerprint(table: Table) -> str:
    """A hash of the rows as they were understood, so a file saved in another way has the same one."""
    groups = {f"audit {i}": pd.Series(g).str.casefold() for i, g in enumerate(table.audits.values())}
    extras = pd.DataFrame({"y": table.y, "person": table.person, "cohort": table.cohort, **groups})
    digest = hashlib.sha256(
        json.dumps([[*map(key, [*table.features, *table.schema.classes])], table.schema.positive]).encode()
    )
    for part in (table.features, extras):
        digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]
