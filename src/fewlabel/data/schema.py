"""How raw columns become features and groups. Saved with a model, so new rows are read as the old were."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.errors import UserError
from fewlabel.reading.cells import NumberReader, categories, key

NUMBER, FRACTION, PERCENT, CATEGORY = "number", "fraction", "percent", "category"
SMALLEST_GROUP = 10  # nothing is reported about fewer people
MERGED = "(small groups)"


@dataclass
class Sensitive:
    """A sensitive column. Numbers are cut into bands at `edges`; categories are named by `names`."""

    column: str
    names: dict[str, str]
    edges: list[float] | None = None
    otherwise: str | None = None  # the group of a value that `names` lacks

    def groups(self, raw: pd.DataFrame, numbers: NumberReader, missing: tuple[str, ...]) -> Array:
        if self.edges is None:
            keys = pd.Series(categories(raw[self.column], missing))
        else:
            values = numbers.read(self.column)
            keys = pd.Series(np.searchsorted(self.edges, values).astype(str)).mask(np.isnan(values))
        named = keys.map(self.names).astype(object)
        return named.where(named.notna(), self.otherwise).where(keys.notna(), None).to_numpy()


@dataclass
class Schema:
    kinds: dict[str, str]  # each feature's kind
    sensitive: list[Sensitive]
    classes: list[str]
    positive: int
    target: str
    id: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Schema":
        sensitive = [Sensitive(**column) for column in saved["sensitive"]]
        return cls(**{**saved, "sensitive": sensitive, "missing": tuple(saved["missing"])})

    def features(self, raw: pd.DataFrame) -> pd.DataFrame:
        raw = matched(raw, self.kinds)
        numbers, columns = NumberReader(raw, self.decimal, self.missing), {}
        for name, kind in self.kinds.items():
            if kind == CATEGORY:
                columns[name] = categories(raw[name], self.missing)
                continue
            # A spreadsheet holds 85% as 0.85 and exports it as "85%". Both must reach the model on one scale.
            values, marked = numbers.read(name), numbers.is_percent(name)
            if kind == FRACTION and marked:
                values = values / 100
            elif kind == PERCENT and not marked and not (np.abs(values) > 1).any():
                values = values * 100
            columns[name] = values
        return pd.DataFrame(columns, index=range(len(raw)))

    def audits(self, raw: pd.DataFrame) -> dict[str, Array]:
        """Each sensitive column's groups, and last their intersection. None stands for no known group."""
        raw = matched(raw, [column.column for column in self.sensitive])
        numbers = NumberReader(raw, self.decimal, self.missing)
        audits = {column.column: column.groups(raw, numbers, self.missing) for column in self.sensitive}
        if len(audits) > 1:
            first, *others = map(pd.Series, audits.values())
            joined = first.astype("string").str.cat([o.astype("string") for o in others], sep=" & ")
            audits[" & ".join(audits)] = joined.to_numpy(object, na_value=None)
        return audits


def matched(raw: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The columns with these names, whatever their order, case and spacing."""
    have = {key(column): column for column in raw.columns}
    if absent := [f"'{name}'" for name in names if key(name) not in have]:
        found = ", ".join(map(str, raw.columns[:60]))
        raise UserError(f"The model needs the column {', '.join(absent)}, which is missing. Found: {found}.")
    return pd.DataFrame({name: raw[have[key(name)]] for name in names}, index=raw.index, copy=False)


def without_small_groups(groups: Array) -> Array:
    """Groups of too few people are merged into one, which is withheld if it is still too small."""
    series = pd.Series(groups)
    small = (series.map(series.value_counts()) < SMALLEST_GROUP).to_numpy()
    merged = np.where(small, MERGED, groups)
    if (merged == MERGED).sum() < SMALLEST_GROUP:
        merged[merged == MERGED] = None
    return merged
