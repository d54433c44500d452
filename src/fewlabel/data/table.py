"""A dataset with its columns' roles settled."""

import hashlib
import json
from dataclasses import dataclass, field, replace

import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data import students
from fewlabel.data.catalogue import raw_rows
from fewlabel.data.cohorts import read_cohorts
from fewlabel.data.features import Features, NamedColumns
from fewlabel.data.groups import audit_priority, sensitive_of, without_small_groups
from fewlabel.data.outcomes import read_outcomes
from fewlabel.data.privacy import blurred
from fewlabel.data.roles import AN_ID
from fewlabel.data.schema import Schema, Sensitive
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError
from fewlabel.reading.cells import as_text, key
from fewlabel.reading.columns import CATEGORY, CellReader, Column, Hints
from fewlabel.reading.files import RawTable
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
    cohort_names: list[str] = field(default_factory=list)
    views: dict[str, list[str]] | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by column
    notes: list[str] = field(default_factory=list)  # on how the file was read; they are shown, and never stored
    week: Array | None = None  # of each row, for a course
    ids: pd.Series = field(default_factory=pd.Series)  # each row's id, or its line. They are never stored
    only_positives_written: bool = False
    fingerprint: str = ""

    def training_features(self, rows: Array) -> pd.DataFrame:
        """These rows as anything that is stored may see them: from a user's file, without any rare number."""
        features = self.features.iloc[rows]
        if not self.spec.is_private:
            return features
        person = None if self.person is None else self.person[rows]
        columns = {
            name: cells if cells.dtype == object else blurred(cells.to_numpy(), person)
            for name, cells in features.items()
        }
        return pd.DataFrame(columns, index=features.index)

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
    if spec.weekly:
        spec = _for_weekly_rows(spec, rows)
    if spec.max_rows and len(rows) > spec.max_rows:
        rows = rows.sample(spec.max_rows, random_state=0).sort_index()
    # A locale that has a decimal comma saves its CSV files with semicolons.
    likely_mark = "point" if raw.separator in (",", None) else None
    with raw.naming_encoding():
        table = _table(spec, CellReader(rows, Hints(spec.decimal, spec.missing), likely_mark))
    table.notes = raw.notes() + table.notes
    return table


def _for_weekly_rows(spec: DatasetSpec, rows: pd.DataFrame) -> DatasetSpec:
    from fewlabel.courses.features import VIEWS
    from fewlabel.data.weekly import RUN

    known = rows["outcome"].notna()
    has_cohorts = rows.loc[known, RUN].nunique() > 1
    spec = replace(spec, cohort=RUN) if has_cohorts else replace(spec, late=(*spec.late, RUN))
    if spec.blank_outcome is None and set(map(key, rows.loc[known, "outcome"].unique())) == {key(spec.positive)}:
        spec = replace(spec, blank_outcome=f"not {spec.positive} so far")  # only leavers are known yet
    return replace(spec, views=spec.views or VIEWS)


def _persons(spec: DatasetSpec, roles: NamedColumns, features: Features, rows: pd.DataFrame, y: Array) -> Array | None:
    person = students.by_id(rows[roles.id]) if roles.id else None
    if person is not None or not spec.screen or not features.values:
        return person
    ids = [name for name, reason in features.left_out.items() if reason == AN_ID]
    settled = {roles.target, *roles.left_out, *roles.kept, *features.protected}
    candidates = [name for name in rows.columns if name not in settled]
    if roles.id:  # it may number rows or enrolments, while a column of text names the students
        text = [name for name in candidates if name not in features.values or features.values[name].dtype == object]
        students.ask_about_repeats(rows, y, [], text)
        return None
    others = [name for name in candidates if name not in ids]
    return students.without_an_id(rows, pd.DataFrame(features.values), y, ids, others)


def _table(spec: DatasetSpec, reader: CellReader) -> Table:
    rows = reader.table
    roles = NamedColumns(spec, rows.columns)
    outcomes = read_outcomes(roles.target, reader, spec)
    features = Features(spec, roles, reader)
    person = _persons(spec, roles, features, rows, outcomes.y)
    if spec.is_private:
        outcomes = outcomes.shareable(person)
        features.keep_shareable(person)
    if spec.screen:
        features.leave_out_giveaways(outcomes, roles.kept)
    columns = list(features.columns.values())
    _check_size(columns, len(rows), features.left_out)

    def sensitive(name: str) -> Sensitive:
        protected = spec.protected if [name] == roles.sensitive[:1] else None
        return sensitive_of(name, reader, person, protected, blur=spec.is_private)

    declared = [sensitive(name) for name in roles.sensitive]
    schema = Schema(columns, declared, outcomes.classes, outcomes.positive, roles.target, roles.id, spec.missing)
    # The gaps are measured on the last audit: the declared columns', or else the first protected attribute's.
    undeclared = [sensitive(name) for name in sorted(features.protected, key=audit_priority, reverse=True)]
    audits = {one.column.name: one.groups(reader.read(one.column, training=True)) for one in undeclared}
    audits |= schema.audits(reader, training=True)
    audits = {name: without_small_groups(groups, person) for name, groups in audits.items()}

    table = Table(spec, schema, pd.DataFrame(features.values), outcomes.y, audits, person)
    table.left_out, table.notes = features.left_out, outcomes.notes
    table.ids = as_text(rows[roles.id]) if roles.id else rows.index.to_series(name=rows.index.name or "row")
    if spec.weekly:
        table.week = rows["week"].to_numpy(int)
    table.only_positives_written = outcomes.only_positives_written
    views = {view: [roles.find(name) for name in names] for view, names in (spec.views or {}).items()}
    used = {view: [name for name in names if name and name in features.columns] for view, names in views.items()}
    used = {view: names for view, names in used.items() if names}
    table.views = used if len(used) > 1 else None
    if roles.cohort:
        table.cohort, table.cohort_names = read_cohorts(rows[roles.cohort], spec.cohort_order)
    table.fingerprint = _fingerprint(table)
    return table


def _check_size(columns: list[Column], n_rows: int, left_out: dict[str, str]) -> None:
    if not columns:
        reasons = "; ".join(f"{name}: {why}" for name, why in left_out.items())
        raise UserError(f"No column is left to predict from ({reasons or 'there is only the outcome'}).")
    for column in columns:
        within_limit("categories", len(column.levels), f"The column '{column.name}'", "Leave it out with dataset.drop.")
    width = sum(len(column.levels) if column.kind == CATEGORY else 1 for column in columns)
    within_limit("cells once encoded", width * n_rows, "The table", "Leave columns out with dataset.drop.")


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
