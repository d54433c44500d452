"""Setting lists beside the outcomes, on the same students."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabel import params
from fewlabel.arrays import Array
from fewlabel.data.groups import is_protected, sensitive_of, without_small_groups
from fewlabel.errors import UserError, unknown
from fewlabel.lists.evaluation import Evaluation, Ranking, scored
from fewlabel.lists.ids import positions_in
from fewlabel.lists.risk_list import HEADINGS, usual_top
from fewlabel.lists.rules import CourseRules
from fewlabel.lists.saved import SavedList, read_list
from fewlabel.lists.truth import OutcomeOptions, Truth, read_truth
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.headings import match_names

_MOST_NAMED = 5
_LOW_SCORE = 0.2  # of the highest: a list that reaches down to it is of a whole class


def check_lists(
    sources: Sequence[Path | pd.DataFrame],
    outcomes: Path | pd.DataFrame,
    options: OutcomeOptions,
    *,
    top: int | None = None,
    by: Sequence[str] = (),
    course: Path | None = None,
    week: int | None = None,
) -> Evaluation:
    params.whole("top", top, 1, optional=True)
    lists = _named_apart(sources)
    rules = CourseRules.find(course, outcomes, lists, week)
    truth = read_truth(rules.outcomes() if rules and rules.has(outcomes) else outcomes, lists[0], options)
    if options.only_positives:
        truth = _with_the_others(truth, lists)
    rankings, unmatched, notes = [], {}, list(truth.notes)
    for saved in lists:
        places = positions_in(truth.ids, saved.ids, saved.name)
        rankings.append(_ranking(saved, places, truth, top))
        unmatched[saved.name] = _unmatched(saved, places, truth, rankings[-1], notes)

    is_common = ~np.isnan(truth.is_positive)
    for ranking in rankings:
        is_common &= ~np.isnan(ranking.rank) | ranking.is_cut
    if rules:
        is_common &= rules.enrolled(truth.ids)
        rankings += [Ranking(name, -risk, risk) for name, risk in rules.risks(truth.ids).items()]
        notes += rules.notes
    positive = truth.is_positive[is_common] == 1
    if positive.all() or not positive.any():
        raise UserError(
            f"Of the {len(positive):,} students who are on every list and have an outcome, {positive.sum():,} had "
            f"{truth.outcome}. A list can be judged only if some had it and some had not."
        )
    shortest = min(int((~np.isnan(ranking.rank[is_common])).sum()) for ranking in rankings)
    is_any_cut = any(ranking.is_cut for ranking in rankings)
    k = min(top or (shortest if is_any_cut else usual_top(len(positive))), shortest)
    groups = _groups(lists, truth, rules, by, is_common)
    checked = scored(rankings, len(lists), is_common, positive, k, truth.outcome, groups)
    checked.unmatched, checked.notes = pd.DataFrame(unmatched).T, notes
    checked.origins = {saved.name: saved.origin | {"outcome": truth.outcome} for saved in lists}
    return checked


def _named_apart(sources: Sequence[Path | pd.DataFrame]) -> list[SavedList]:
    if not len(sources):
        raise UserError("Give at least one list.")
    lists = [read_list(source) for source in sources]
    if len({saved.name for saved in lists}) < len(lists):
        for number, (saved, source) in enumerate(zip(lists, sources), start=1):
            saved.name = f"{number}: {source}" if isinstance(source, Path) else f"list {number}"
    return lists


def _with_the_others(truth: Truth, lists: list[SavedList]) -> Truth:
    ids = truth.ids
    for saved in lists:
        is_short = len(saved.rows) < saved.origin["students"] if saved.origin else _has_no_low_score(saved)
        if is_short and not saved.origin.get("is_part"):
            raise UserError(f"{saved.name} has only the top, so the class is not known. Give the whole list, as .xlsx.")
        ids = pd.concat([ids, saved.ids[positions_in(ids, saved.ids, saved.name) < 0].astype(str)], ignore_index=True)
    is_positive = pd.Series(truth.is_positive).reindex(ids.index).fillna(0).to_numpy()
    return Truth(ids, is_positive, truth.columns.reindex(ids.index), truth.outcome, truth.notes)


def _has_no_low_score(saved: SavedList) -> bool:
    return bool(saved.rows["score"].min() > _LOW_SCORE * saved.rows["score"].max())


def _ranking(saved: SavedList, places: Array, truth: Truth, top: int | None) -> Ranking:
    rows, is_found = saved.rows, places >= 0
    if np.isnan(truth.is_positive[places[is_found]]).all():
        raise UserError(f"Nobody in {saved.name}, such as '{saved.ids.iloc[0]}', has a known outcome.")

    def spread(values: pd.Series) -> Array:
        by_student = np.full(len(truth.ids), np.nan)
        by_student[places[is_found]] = values[is_found]
        return by_student

    # Under group thresholds, the score is not what ranks.
    risk = rows["score"] if rows["score"].is_monotonic_decreasing else -rows["rank"]
    has_predictions = "prediction" in rows and rows["prediction"].notna().any()
    named = saved.origin.get("positive")
    is_about_it = named is None or f"'{named}'".casefold() == truth.outcome.casefold()
    probability = spread(rows["score"]) if has_predictions and is_about_it else None
    is_head = rows["rank"].max() == len(rows) and not saved.origin.get("is_part")
    if "students" in saved.origin:
        is_cut = len(rows) < saved.origin["students"]
    else:  # a CSV file does not say
        is_short = len(rows) < 0.75 * len(truth.ids) or top == len(rows) < len(truth.ids)
        is_cut = is_short and _has_no_low_score(saved)
    return Ranking(saved.name, spread(rows["rank"]), spread(risk), probability, is_cut and is_head)


def _unmatched(saved: SavedList, places: Array, truth: Truth, ranking: Ranking, notes: list[str]) -> dict[str, int]:
    without_outcome = saved.ids[(places < 0) | np.isnan(truth.is_positive[places])]
    not_listed = truth.ids[np.isnan(ranking.rank) & ~np.isnan(truth.is_positive)]

    def counted(ids: pd.Series) -> str:
        named = ", ".join(map(str, ids[:_MOST_NAMED])) + (" and more" if len(ids) > _MOST_NAMED else "")
        return f"{len(ids):,} ({named})" if len(ids) else "0"

    notes.append(
        f"{saved.name}: unmatched, with no known outcome: {counted(without_outcome)}. "
        f"With an outcome, but not on the list: {counted(not_listed)}."
    )
    if ranking.is_cut:
        notes.append(
            f"{saved.name} is taken to be only the top of its class, so the students who are not on it count as "
            "ranked below, and it has no ROC AUC. For that, write the list without --top."
        )
    return {"without_outcome": len(without_outcome), "not_listed": len(not_listed)}


def _groups(
    lists: list[SavedList], truth: Truth, rules: CourseRules | None, by: Sequence[str], is_common: Array
) -> dict[str, Array]:
    """From the outcomes' other columns, the roster, and what the lists carry. By default, the protected attributes."""
    tables = [truth.columns, *([rules.roster(truth.ids)] if rules else [])]
    for saved in lists:
        if not (len(saved.rows) < is_common.sum()):  # or its groups would be known only for the top
            carried = saved.rows.drop(columns=[saved.ids.name, *HEADINGS], errors="ignore")
            tables.append(carried.reindex(positions_in(saved.ids, truth.ids, saved.name)).reset_index(drop=True))
    table = pd.concat(tables, axis=1)[is_common]
    table = table.loc[:, ~table.columns.duplicated()]
    declared = match_names([name for saved in lists for name in saved.origin.get("sensitive", [])], table.columns)
    found = match_names(by, table.columns)
    for name in set(by) - found.keys():
        raise unknown("column of groups", name, table.columns)
    names = (
        found.values()
        if by
        else [name for name in table if name in declared.values() or is_protected(name, table[name])]
    )
    reader, groups = CellReader(table, Hints()), {}
    for name in map(str, names):
        if table[name].notna().any():
            column = sensitive_of(name, reader, None, blur=False)
            groups[name] = without_small_groups(column.groups(reader.read(column.column, training=True)), None)
    return groups
