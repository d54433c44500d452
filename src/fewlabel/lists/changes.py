"""What changed since an earlier list."""

import numpy as np
import pandas as pd

from fewlabel.errors import UserError
from fewlabel.lists.ids import positions_in
from fewlabel.lists.risk_list import RiskList
from fewlabel.lists.saved import SavedList

_RISE = 0.15  # of the class: a smaller move up the list is within the usual stir from week to week
_NEAR_THE_TOP = 0.5  # of the class: a rise that ends lower is no concern


def mark_changes(current: RiskList, earlier: SavedList) -> None:
    """Give the whole class's list `change` and `last_rank`, and note who has gone."""
    if not current.origin.get("has_ids", True):
        raise UserError("Lists are compared by the students' ids, and this model has none. Train it with dataset.id.")
    week, last_week = current.origin.get("week"), earlier.origin.get("week")
    if week and last_week and last_week > week:
        raise UserError(f"{earlier.name} is of week {last_week}, which is later than this list's week {week}.")
    rows, before = current.rows, earlier.rows
    places = positions_in(rows[current.id], earlier.ids, earlier.name)
    if (places < 0).all():
        raise UserError(f"Nobody in {earlier.name}, such as '{earlier.ids.iloc[0]}', is in this class.")
    top = current.top = min(current.top, int(before["rank"].max()))  # an earlier list may have been cut shorter
    if (before["rank"] <= top).sum() < top:
        raise UserError(f"{earlier.name} lacks some of its top {top}, as a tutor's part does. Give the whole list.")
    last_rank = np.full(len(rows), np.nan)
    last_rank[places[places >= 0]] = before["rank"][places >= 0]
    rank = rows["rank"].to_numpy()
    is_top, was_top = rank <= top, last_rank <= top
    has_risen = (last_rank - rank >= _RISE * len(rows)) & (rank <= _NEAR_THE_TOP * len(rows))
    conditions = {"still": is_top & was_top, "new": is_top, "recovering": was_top, "rising": has_risen}
    rows["change"] = np.select(list(conditions.values()), np.array(list(conditions), object), None)  # type: ignore[call-overload]
    rows["last_rank"] = pd.array(last_rank, "Int64")

    is_gone = (places < 0) & ~earlier.ids.astype(str).str.startswith("(no id,").to_numpy()
    gone = before.filter(current.carried)[is_gone].reset_index(drop=True)
    gone = gone.assign(
        **{current.id: earlier.ids[is_gone].array}, change="gone", last_rank=before["rank"][is_gone].array
    )
    # The roster or the table may still say whose students they were.
    people = current.people.drop_duplicates(current.id)
    known = positions_in(people[current.id], gone[current.id], earlier.name)
    for name in current.carried:
        own = pd.Series(people[name].to_numpy(object)[known]).where(known >= 0)
        gone[name] = own.where(own.notna(), gone.get(name))
    current.departures = gone
