"""A dataset with its columns' roles settled."""

import hashlib
import json
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.catalogue import raw_rows
from fewlabel.data.cohorts import read_cohorts
from fewlabel.data.outcomes import read_outcomes
from fewlabel.data.roles import feature_of
from fewlabel.data.schema import MERGED, SMALLEST_GROUP, Schema, Sensitive, without_small_groups
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError, unknown
from fewlabel.reading.cells import as_text, key, spellings
from fewlabel.reading.columns import CATEGORY, CellReader, Column, Hints
from fewlabel.reading.files import RawTable
from fewlabel.reading.headings import loose_key, match_names
from fewlabel.reading.limits import within_limit

_MOST_GROUPS = 10  # a sensitive column with more numbers than this is cut into bands


@dataclass
class Table:
    spec: DatasetSpec
    schema: Schema
    features: pd.DataFrame
    y: Array  # places in schema.classes, or UNLABELLED
    audits: dict[str, Array]  # groups by sensitive column; the gaps are measured on the last
    person: Array | None = None  # equal for rows of one student, where any student has two
    cohort: Array | None = None  # 0 for the earliest
    cohort_names: list[str] = field(default_factory=list)
    views: dict[str, list[str]] | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    notes: list[str] = field(default_factory=list)  # on how the file was read; they are shown, and never stored
    fingerprint: str = ""

    @property
    def groups(self) -> Array | None:
        return list(self.audits.values())[-1] if self.audits else None

    @property
    def label(self) -> str:
        return self.spec.label


def load_table(spec: DatasetSpec, raw: RawTable | None = None) -> Table:
    """The table that `spec` describes. `raw` holds its rows, if they have been read already."""
    raw = raw or raw_rows(spec)
    rows = raw.rows
    if spec.max_rows and len(rows) > spec.max_rows:
        rows = rows.sample(spec.max_rows, random_state=0).sort_index()
    # A locale that has a decimal comma saves its CSV files with semicolons.
    likely_mark = "point" if raw.separator in (",", None) else None
    with raw.naming_encoding():
        table = _table(spec, CellReader(rows, Hints(spec.decimal, spec.missing), likely_mark))
    table.notes = raw.notes() + table.notes
    return table


def _table(spec: DatasetSpec, reader: CellReader) -> Table:
    rows = reader.table

    def find(name: str) -> str | None:
        return next((str(heading) for heading in match_names([name], rows.columns).values()), None)

    def column(role: str, name: str) -> str:
        if found := find(name):
            return found
        raise unknown(f"column for dataset.{role}", name, rows.columns)

    if spec.target is None:
        raise UserError(f"Name the outcome with dataset.target. Choose from: {', '.join(rows.columns[:60])}.")
    target = column("target", spec.target)
    outcomes = read_outcomes(target, reader, spec)
    sensitive = [column("sensitive", name) for name in spec.sensitive]
    # A public file may come without the id, or the late columns, that its description names.
    id_column = column("id", spec.id) if spec.id and (spec.screen or find(spec.id)) else None
    cohort = column("cohort", spec.cohort) if spec.cohort else None
    kept = {column("keep", name) for name in spec.keep}
    if target in (*sensitive, id_column, cohort):
        raise UserError(f"'{target}' is the outcome, so it cannot also be the id, the cohort or a sensitive column.")
    refused = {column("drop", name): "dataset.drop" for name in spec.drop}
    refused |= {name: why for name, why in ((id_column, "the id"), (cohort, "the cohort")) if name}
    for name in kept & {target, *refused}:
        raise UserError(f"dataset.keep cannot make '{name}' a feature ({refused.get(name, 'the outcome')}).")
    left_out = {late: "known too late" for name in spec.late if (late := find(name))}
    left_out |= {} if spec.sensitive_as_feature else dict.fromkeys(sensitive, "sensitive: audited only")
    left_out = {name: why for name, why in left_out.items() if name not in kept} | refused

    declared = {column("categorical", name) for name in spec.categorical}
    columns: list[Column] = []
    values: dict[str, pd.Series] = {}
    names = list(rows.columns.drop([target, *left_out]))
    # A model's random draws go by position, and the order of a user's columns must not change it.
    for name in sorted(names, key=loose_key) if spec.screen else names:
        screen = spec.screen and name not in kept
        found = reader.learn_category(name) if name in declared else feature_of(name, reader, screen=screen)
        if isinstance(found, Column):
            cells = pd.Series(reader.read(found, training=True))
            found = _uninformative(cells, screen) or found
        if isinstance(found, Column):
            columns.append(found)
            values[name] = cells
        else:
            left_out[name] = found
    _check_size(columns, len(rows), left_out)

    audited = [_sensitive(name, reader, spec.protected if name == sensitive[0] else None) for name in sensitive]
    schema = Schema(columns, audited, outcomes.classes, outcomes.positive, target, id_column, spec.missing)
    audits = {name: without_small_groups(groups) for name, groups in schema.audits(reader, training=True).items()}
    table = Table(spec, schema, pd.DataFrame(values), outcomes.y, audits, left_out=left_out, notes=outcomes.notes)
    views = {
        view: [str(find(name)) for name in names if find(name) in values] for view, names in (spec.views or {}).items()
    }
    views = {view: names for view, names in views.items() if names}
    table.views = views if len(views) > 1 else None
    table.person = _persons(rows[id_column]) if id_column else None
    if cohort:
        table.cohort, table.cohort_names = read_cohorts(rows[cohort], spec.cohort_order)
    table.fingerprint = _fingerprint(table)
    return table


def _uninformative(cells: pd.Series, screen: bool) -> str | None:
    if cells.isna().all():
        return "empty"
    return "the same for everyone" if screen and cells.nunique(dropna=False) == 1 else None


def _check_size(columns: list[Column], n_rows: int, left_out: dict[str, str]) -> None:
    if not columns:
        reasons = "; ".join(f"{name}: {why}" for name, why in left_out.items())
        raise UserError(f"No column is left to predict from ({reasons or 'there is only the outcome'}).")
    for column in columns:
        within_limit("categories", len(column.levels), f"The column '{column.name}'", "Leave it out with dataset.drop.")
    width = sum(len(column.levels) if column.kind == CATEGORY else 1 for column in columns)
    within_limit("cells once encoded", width * n_rows, "The table", "Leave columns out with dataset.drop.")


def _sensitive(name: str, reader: CellReader, protected: str | None) -> Sensitive:
    cells = reader.table[name]
    if protected is None and cells.nunique() > _MOST_GROUPS and reader.parsed(name).share_of_numbers() == 1:
        column = reader.learn_number(name)
        quartiles = np.nanquantile(reader.read(column, training=True), [0.25, 0.5, 0.75], method="lower")
        edges = np.unique(quartiles).tolist()
        bands = [f"up to {edges[0]:g}", *(f"over {a:g} to {b:g}" for a, b in pairwise(edges)), f"over {edges[-1]:g}"]
        return Sensitive(column, {str(i): band for i, band in enumerate(bands)}, edges)
    counts, spelt = pd.Series(reader.read(reader.learn_category(name))).value_counts(), spellings(cells)
    if protected is not None and key(protected) not in counts:
        raise unknown("group for dataset.protected", protected, [spelt[level] for level in counts.index])
    levels = sorted(counts.index[counts >= SMALLEST_GROUP]) if protected is None else [key(protected)]
    otherwise = MERGED if protected is None else "(everyone else)"
    return Sensitive(Column(name, CATEGORY, levels), {level: spelt[level] for level in levels}, otherwise=otherwise)


def _persons(ids: pd.Series) -> Array | None:
    person = pd.factorize(as_text(ids).str.lower())[0]
    person[person < 0] = person.max() + 1 + np.arange((person < 0).sum())
    return person if person.max() + 1 < len(person) else None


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
