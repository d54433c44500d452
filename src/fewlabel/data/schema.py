"""How raw columns become features and groups. Saved with a model, so new rows are read as the old were."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError, unknown
from fewlabel.reading.columns import CellReader, Column, Hints
from fewlabel.reading.headings import match_names

SMALLEST_GROUP = 10  # nothing is reported about fewer people
MERGED = "(small groups)"


@dataclass
class Sensitive:
    """A sensitive column. Numbers are cut into bands at `edges`; categories are named by `names`."""

    column: Column
    names: dict[str, str]
    edges: list[float] | None = None
    otherwise: str | None = None  # the group of a value that `names` lacks

    def groups(self, values: Array) -> Array:
        keys = pd.Series(values)
        if self.edges is not None:
            keys = pd.Series(np.searchsorted(self.edges, values).astype(str)).mask(np.isnan(values))
        named = keys.map(self.names).astype(object)
        return named.where(named.notna(), self.otherwise).where(keys.notna(), None).to_numpy()


@dataclass
class Schema:
    columns: list[Column]  # the features
    sensitive: list[Sensitive]
    classes: list[str]
    positive: int
    target: str
    id: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None  # only in models of format 1, which apply it where a file leaves doubt

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Schema:
        columns = [Column(**column) for column in saved["columns"]]
        sensitive = [Sensitive(**(one | {"column": Column(**one["column"])})) for one in saved["sensitive"]]
        parts: dict[str, Any] = {"columns": columns, "sensitive": sensitive, "missing": tuple(saved["missing"])}
        return cls(**(saved | parts))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def reader(self, raw: pd.DataFrame, hints: Hints, *, with_groups: bool = False) -> CellReader:
        """For new rows, whose columns may stand in another order and be spelt a little differently."""
        needed = self.names + [one.column.name for one in self.sensitive if with_groups]
        matches = find_columns(needed, raw.columns)

        def own_name(name: str, option: str) -> str:
            if found := match_names([name], needed):
                return str(found[name])
            raise unknown(f"column for dataset.{option}", name, needed)

        hints = replace(
            hints,
            missing=(*self.missing, *hints.missing),
            units={own_name(name, "units"): unit for name, unit in hints.units.items()},
            blank={own_name(name, "blank"): number for name, number in hints.blank.items()},
            accept=tuple(own_name(name, "accept") for name in hints.accept),
        )
        # The file's other columns stay, since they too show its decimal mark.
        table = raw.rename(columns={found: name for name, found in matches.items()}, copy=False)
        return CellReader(table, hints, self.decimal)

    def features(self, reader: CellReader, *, training: bool = False) -> pd.DataFrame:
        columns = {column.name: reader.read(column, training=training) for column in self.columns}
        return pd.DataFrame(columns, index=range(len(reader.table)))

    def audits(self, reader: CellReader, *, training: bool = False) -> dict[str, Array]:
        """Each sensitive column's groups, and last their intersection. None stands for no known group."""
        audits = {one.column.name: one.groups(reader.read(one.column, training=training)) for one in self.sensitive}
        if len(audits) > 1:
            first, *others = (pd.Series(groups, dtype="string") for groups in audits.values())
            audits[" & ".join(audits)] = first.str.cat(others, sep=" & ").to_numpy(object, na_value=None)
        return audits


def find_columns(needed: list[str], headings: Iterable[object]) -> dict[str, object]:
    matches = match_names(needed, headings)
    if absent := [name for name in needed if name not in matches]:
        spare = [str(heading) for heading in headings if heading not in matches.values()]
        raise UserError(
            f"The model needs the column {', '.join(map(repr, absent))}, which is missing. "
            f"The other columns are: {', '.join(spare[:60]) or 'none'}. "
            f"If it has a new name, say so with dataset.rename=[NEW NAME={absent[0]}]."
        )
    return matches


def renamed(raw: pd.DataFrame, pairs: Mapping[str, str]) -> pd.DataFrame:
    """Each pair has a heading of the table and the name that the model knows it by, in either order."""
    names = {}
    for pair in pairs.items():
        found = {name: heading for name in pair for heading in match_names([name], raw.columns).values()}
        if not found:
            raise unknown("column for dataset.rename", pair[0], raw.columns)
        old, new = pair if pair[0] in found else pair[::-1]
        names[found[old]] = new
    replaced = [heading for heading in match_names(names.values(), raw.columns).values() if heading not in names]
    return raw.drop(columns=replaced).rename(columns=names) if names else raw
