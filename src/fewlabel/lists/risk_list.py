"""A list of students at risk, with all that its reader should know."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fewlabel.arrays import Array

REASONS = ["reason_1", "reason_2", "reason_3"]
HEADINGS = ["rank", "score", "prediction", *REASONS, "margin", "change", "last_rank"]  # ours, after the id
_USUAL_TOP = 50


def usual_top(n_students: int) -> int:
    """How many students count as "the top", unless the user says."""
    return min(_USUAL_TOP, math.ceil(n_students / 5))


@dataclass
class RiskList:
    rows: pd.DataFrame  # the id, our `HEADINGS` and the `carried` columns; the index is a position in `people`
    people: pd.DataFrame  # the id and every column that can be carried, also of those who are not listed
    origin: dict[str, Any]  # model, version, data, day and so on; it is written into every format that has room
    notes: list[str]  # on the score and the model
    remarks: list[str]  # on how the input was read. They may name anyone, so no tutor's file has them
    skipped: dict[int, str] = field(default_factory=dict)
    carried: list[str] = field(default_factory=list)
    top: int = 0  # the length of the top
    weekly_events: Array | None = None  # by position in `people`
    class_events: Array | None = None  # the median of each week
    departures: pd.DataFrame | None = None  # since an earlier list: the id, carried columns, `change` and `last_rank`
    part: str = ""  # such as "Tutor: North", for a tutor's file

    @property
    def id(self) -> str:
        return str(self.rows.columns[0])

    def cut(self, length: int | None) -> None:
        """Keep the first rows. Someone who has recovered out of them is noted as a departure."""
        if length and self.departures is not None:
            below = self.rows.iloc[length:]
            recovered = below.loc[below["change"] == "recovering", self.departures.columns]
            self.departures = pd.concat([recovered.astype(object), self.departures.astype(object)], ignore_index=True)
        self.rows = self.rows.iloc[:length]

    def only(self, is_kept: Array, is_kept_departure: Array, part: str) -> Self:
        departures = None if self.departures is None else self.departures[is_kept_departure]
        origin = self.origin | {"is_part": True}
        return replace(self, rows=self.rows[is_kept], departures=departures, remarks=[], origin=origin, part=part)

    def source(self) -> str:
        origin = self.origin
        version = f", version {origin['version']}" if origin.get("version") else ""
        as_of = f" as of {origin['day']}, the end of week {origin['week']}" if "week" in origin else ""
        return (
            f"Model: {origin['model']}{version}. Data: {origin['data']}{as_of}, with {origin['students']:,} students. "
            f"Made on {origin['made']} by fewlabel {origin['fewlabel']}."
        )

    def changes(self) -> list[str]:
        """What changed since an earlier list, in sentences."""
        if self.departures is None:
            return []
        counts = pd.concat([self.rows["change"], self.departures["change"]]).value_counts()
        new, still, rising, recovering, gone = (
            counts.get(change, 0) for change in ("new", "still", "rising", "recovering", "gone")
        )
        sentences = [
            f"Since the last list: {new:,} new to the top {self.top:,}, {still:,} still in it, {recovering:,} moved "
            f"out of it, {rising:,} on this list rising towards it, and {gone:,} no longer in the class."
        ]
        for change, title in (("recovering", "Moved out of the top"), ("gone", "No longer in the class")):
            if len(ids := self.departures.loc[self.departures["change"] == change, self.id]):
                sentences.append(f"{title}: {', '.join(map(str, ids))}.")
        return sentences

    def all_notes(self) -> list[str]:
        return [*self.notes, self.source(), *self.origin["tested"], *self.changes(), *self.remarks]

    def frame(self) -> pd.DataFrame:
        frame = self.rows.reset_index(drop=True)
        frame.attrs = {"notes": self.all_notes(), "rows": self.origin["students"], "skipped": self.skipped}
        frame.attrs |= {"origin": self.origin} | ({"week": self.origin["week"]} if "week" in self.origin else {})
        return frame


def ranked_rows(ids: pd.Series, outputs: pd.DataFrame, order: Array) -> pd.DataFrame:
    """The students at the positions `order`, with room for their reasons."""
    name = f"{ids.name} (id)" if ids.name in HEADINGS else ids.name
    rows = outputs.iloc[order].set_axis(order).assign(rank=np.arange(1, len(order) + 1), **dict.fromkeys(REASONS))
    rows = rows.filter(HEADINGS)
    rows.insert(0, name, ids.iloc[order].array)
    return rows
