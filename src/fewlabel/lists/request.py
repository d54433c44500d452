"""From a request for a list to the finished list. The command line and `fewlabel.api` both come through here."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from fewlabel import __version__, params
from fewlabel.courses import starter
from fewlabel.errors import UserError, unknown
from fewlabel.lists.changes import mark_changes
from fewlabel.lists.risk_list import HEADINGS, RiskList, usual_top
from fewlabel.lists.saved import read_list
from fewlabel.lists.tables import TableOptions, table_list
from fewlabel.lists.writing import ENDINGS, write_list
from fewlabel.reading.headings import match_names

if TYPE_CHECKING:
    from fewlabel.model import Model


@dataclass
class Request:
    source: Path | pd.DataFrame  # a course folder, or a table
    table_options: TableOptions
    week: int | None = None
    top: int | None = None
    carry: Sequence[str] = ()
    per: str | None = None
    since: Path | pd.DataFrame | None = None
    out: Path | None = None

    def __post_init__(self) -> None:
        params.whole("top", self.top, 1, optional=True)
        if self.out:
            params.one_of("The list's ending", self.out.suffix.lower(), *ENDINGS)
        elif self.per:
            raise UserError("`per` writes files, so it needs `out`.")
        if isinstance(self.source, Path) and not self.source.exists():
            raise UserError(f"There is no file or folder '{self.source}'.")
        is_input = self.out and self.out.exists() and isinstance(self.source, Path) and self.out.samefile(self.source)
        if self.out and (self.out.is_dir() or is_input):
            raise UserError(f"{self.out} is the input file or a folder. Choose another name for the list.")
        if self.is_course and self.table_options != TableOptions():
            raise UserError("That option is for a table. A course has course.yaml, and its roster says who has left.")
        if self.week is not None and not self.is_course:
            raise UserError("A week is for a course folder.")

    @property
    def is_course(self) -> bool:
        return isinstance(self.source, Path) and self.source.is_dir()


def make_list(model: Model | None, request: Request) -> tuple[RiskList, list[Path]]:
    """The list, and the files that were written. Without a model, the starter ranks."""
    earlier = None if request.since is None else read_list(request.since, "the earlier list")
    if model is None or request.is_course:
        from fewlabel.lists.courses import course_list  # a table needs no Polars

        ranked = course_list(model, Path(request.source), request.week)
    else:
        ranked = table_list(model, request.source, request.table_options, request.top)
    n_students = len(ranked.rows)
    ranked.top = min(request.top or usual_top(n_students), n_students)
    ranked.carried = _carried(ranked, [*request.carry, *filter(None, [request.per])])
    ranked.origin = (
        _origin(model) | ranked.origin | {"students": n_students, "id": ranked.id, "carried": ranked.carried}
    )
    if model and not model.facts.ranks_only:
        ranked.origin["flagged"] = int((ranked.rows["prediction"] == ranked.origin["positive"]).sum())
    if earlier:
        mark_changes(ranked, earlier)
    ranked.rows = ranked.rows.join(ranked.people[ranked.carried])
    ranked.cut(request.top)
    per = _carried(ranked, [request.per]) if request.per else [None]
    if len(per) != 1:
        raise UserError("The list can be split by one column, other than the id.")
    return ranked, write_list(ranked, request.out, per[0]) if request.out else []


def _carried(ranked: RiskList, wanted: list[str]) -> list[str]:
    """The headings that the names stand for. One name may be several, with commas between."""
    people = ranked.people
    headings = []
    for given in wanted:
        names = [given] if match_names([given], people.columns) else given.split(",")
        found = match_names(names, people.columns)
        for name in names:
            if name not in found:
                raise unknown("column to carry", name, people.columns)
            heading = str(found[name])
            if heading in HEADINGS:
                people[f"{heading} (carried)"], heading = people[heading], f"{heading} (carried)"
            headings.append(heading)
    return [heading for heading in dict.fromkeys(headings) if heading != ranked.id]


def _origin(model: Model | None) -> dict[str, Any]:
    made = {"made": str(datetime.date.today()), "fewlabel": __version__}
    if model is None:
        return {
            "model": "starter",
            "version": __version__,
            "is_probability": False,
            "tested": [starter.tested()],
        } | made
    facts, schema = model.facts, model.schema
    return {
        "model": facts.name,
        **model.origin,
        "target": schema.target,
        "positive": schema.classes[schema.positive],
        "sensitive": [one.column.name for one in schema.sensitive],
        "is_probability": facts.calibrated,
        "tested": facts.tested or ["How good this model was when tested is in its model card."],
        **made,
    }
