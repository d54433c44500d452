"""Which of a table's columns are features, and why each other one is not."""

import pandas as pd

from fewlabel.arrays import Array
from fewlabel.data.giveaways import giveaway
from fewlabel.data.groups import is_protected
from fewlabel.data.outcomes import Outcomes
from fewlabel.data.privacy import shareable
from fewlabel.data.roles import feature_of
from fewlabel.data.spec import DatasetSpec
from fewlabel.errors import UserError, unknown
from fewlabel.reading.columns import CellReader, Column
from fewlabel.reading.headings import loose_key, match_names

_PROTECTED = "a protected attribute: audited only"


class NamedColumns:
    """The columns that the user has named, by their headings in the file."""

    def __init__(self, spec: DatasetSpec, headings: pd.Index) -> None:
        self.headings = headings
        if spec.target is None:
            raise UserError(f"Name the outcome with dataset.target. Choose from: {', '.join(headings[:60])}.")
        self.target = self.column("target", spec.target)
        self.sensitive = [self.column("sensitive", name) for name in spec.sensitive]
        # A public file may come without the id, or the late columns, that its description names.
        self.id = self.column("id", spec.id) if spec.id and (spec.screen or self.find(spec.id)) else None
        self.cohort = self.column("cohort", spec.cohort) if spec.cohort else None
        self.kept = {self.column("keep", name) for name in spec.keep}
        self.categorical = {self.column("categorical", name) for name in spec.categorical}
        if self.target in (*self.sensitive, self.id, self.cohort):
            raise UserError(
                f"'{self.target}' is the outcome, so it cannot also be the id, the cohort or a sensitive column."
            )
        refused = {self.column("drop", name): "dataset.drop" for name in spec.drop}
        refused |= {name: why for name, why in ((self.id, "the id"), (self.cohort, "the cohort")) if name}
        for name in self.kept & {self.target, *refused}:
            raise UserError(f"dataset.keep cannot make '{name}' a feature ({refused.get(name, 'the outcome')}).")
        by_default = {late: "known too late" for name in spec.late if (late := self.find(name))}
        if not spec.sensitive_as_feature:
            by_default |= dict.fromkeys(self.sensitive, "sensitive: audited only")
        self.left_out = {name: why for name, why in by_default.items() if name not in self.kept} | refused

    def find(self, name: str) -> str | None:
        return next((str(heading) for heading in match_names([name], self.headings).values()), None)

    def column(self, role: str, name: str) -> str:
        if found := self.find(name):
            return found
        raise unknown(f"column for dataset.{role}", name, self.headings)


class Features:
    """The columns that are still in the running, their values, and why each other one is not."""

    def __init__(self, spec: DatasetSpec, roles: NamedColumns, reader: CellReader) -> None:
        self.columns: dict[str, Column] = {}
        self.values: dict[str, pd.Series] = {}
        self.left_out = dict(roles.left_out)
        names = list(reader.table.columns.drop([roles.target, *self.left_out]))
        self.protected = []  # those that the user did not declare
        if spec.screen:
            self.protected = [
                name for name in names if name not in roles.sensitive and is_protected(name, reader.table[name])
            ]
            # A model's random draws go by position, and the order of a user's columns must not change it.
            names.sort(key=loose_key)
        for name in names:
            if name in self.protected and not spec.sensitive_as_feature and name not in roles.kept:
                self.left_out[name] = _PROTECTED
                continue
            screen = spec.screen and name not in roles.kept
            found = (
                reader.learn_category(name) if name in roles.categorical else feature_of(name, reader, screen=screen)
            )
            if isinstance(found, str):
                self.left_out[name] = found
                continue
            self.columns[name], self.values[name] = found, pd.Series(reader.read(found, training=True))
            if self.values[name].isna().all():
                self.leave_out(name, "empty")
            elif screen and self.values[name].nunique(dropna=False) == 1:
                self.leave_out(name, "the same for everyone")

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out[name] = reason
        del self.columns[name], self.values[name]

    def keep_shareable(self, person: Array | None) -> None:
        for name in list(self.columns):
            found = shareable(self.columns[name], self.values[name], person)
            if isinstance(found, str):
                self.leave_out(name, found)
            else:
                self.columns[name], self.values[name] = found

    def leave_out_giveaways(self, outcomes: Outcomes, kept: set[str]) -> None:
        for name in [name for name in self.columns if name not in kept]:
            if reason := giveaway(name, self.values[name], outcomes.y, outcomes.classes):
                self.leave_out(name, reason)
