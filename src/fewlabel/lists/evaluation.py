"""The scores of rankings whose outcomes are known, in numbers and in words."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.evaluation import scores
from fewlabel.evaluation.top import found_in_top
from fewlabel.intervals import wilson


@dataclass
class Evaluation:
    """What `evaluate` returns. It holds aggregates only, apart from a few unmatched ids in `notes`.

    Attributes
    ----------
    findings : list of str
        How right each list was, in sentences.
    scores : DataFrame
        A row for each list and simple rule: `students`, `k`, `found`, `by_chance`, and `roc_auc`, `precision_at_k`
        and `recall_at_k` with the `_low` and `_high` ends of their 95% intervals. `auc_gain` is over the first list.
        Lists of probabilities have `brier` and `calibration_error`.
    calibration : DataFrame
        For those lists, the mean score and the observed share in each band of scores.
    groups : DataFrame
        For each list and each group of ten or more students, its share in the top, recall, and ROC AUC.
    unmatched : DataFrame
        For each list, the students `without_outcome`, and the outcomes of students `not_listed`.
    notes : list of str

    Examples
    --------
    >>> from fewlabel import api
    >>> from fewlabel.courses.simulation import simulate_course
    >>> simulate_course("algebra")
    >>> checked = api.evaluate(api.predict("starter", "algebra", week=4), "algebra", positive="dropout")
    >>> list(checked.scores.index[:2])
    ['the list', 'fewest active days']
    """

    findings: list[str]
    scores: pd.DataFrame
    calibration: pd.DataFrame
    groups: pd.DataFrame
    unmatched: pd.DataFrame
    notes: list[str]
    origins: dict[str, dict[str, object]] = field(default_factory=dict)

    def __repr__(self) -> str:
        shown = pd.DataFrame({f"Found in top {self.scores['k'].iloc[0]}": self.scores["found"].round().astype(int)})
        titles = {"precision_at_k": "Precision", "recall_at_k": "Recall", "roc_auc": "ROC AUC"}
        for name, title in titles.items():
            ends = self.scores[[name, f"{name}_low", f"{name}_high"]].to_numpy()
            shown[title] = ["-" if np.isnan(one[0]) else "{:.2f} ({:.2f} to {:.2f})".format(*one) for one in ends]
        parts = ["\n".join(self.findings), f"With 95% intervals:\n{shown.to_string()}"]
        for title, table in (("Calibration", self.calibration), ("By group", self.groups)):
            if len(table):
                table = table.drop(columns="list") if len(self.origins) == 1 else table
                table = table.rename(columns=lambda name: name.replace("_", " "))
                parts.append(f"{title}:\n" + table.to_string(index=False, float_format="{:.2f}".format, na_rep="-"))
        return "\n\n".join([*parts, "\n".join(self.notes)])


@dataclass
class Ranking:
    """A list or a rule, with a value for each student of the `Truth`."""

    name: str
    rank: Array  # NaN for a student who is not on it
    risk: Array  # as the rank, but with equal scores tied
    probability: Array | None = None
    is_cut: bool = False  # it has only the top of its class


def scored(
    rankings: list[Ranking],
    n_lists: int,
    is_common: Array,
    positive: Array,
    k: int,
    outcome: str,
    groups: dict[str, Array],
) -> Evaluation:
    lines, bands, by_group, first = {}, [], [], rankings[0]
    for place, ranking in enumerate(rankings):
        in_top, risk = (
            scores.in_top(-np.where(np.isnan(ranking.rank), np.inf, ranking.rank)[is_common], k),
            ranking.risk[is_common],
        )
        line = lines[ranking.name] = _top_scores(in_top, positive, k)
        if not ranking.is_cut:
            line |= _ends("roc_auc", scores.roc_auc(positive, risk), *scores.roc_auc_interval(positive, risk))
        if place and not ranking.is_cut and not first.is_cut:
            line |= _ends("auc_gain", *scores.roc_auc_gain(positive, risk, first.risk[is_common]))
        if ranking.probability is not None and not ranking.is_cut:
            probability = ranking.probability[is_common]
            sizes, said, happened = scores.reliability(positive, probability)
            line["brier"] = np.mean((probability - positive) ** 2)
            line["calibration_error"] = scores.calibration_error(sizes, said, happened)
            bands += [(ranking.name, *band) for band in zip(sizes, said, happened)]
        for column, values in groups.items() if place < n_lists else []:
            for group, own in sorted(pd.Series(values).groupby(values).indices.items()):
                auc = np.nan if ranking.is_cut else scores.roc_auc(positive[own], risk[own])
                recall = float(scores.ratio(in_top[own] @ positive[own], positive[own].sum()))
                by_group.append(
                    (ranking.name, column, group, len(own), positive[own].mean(), in_top[own].mean(), recall, auc)
                )
    table = pd.DataFrame.from_dict(lines, orient="index")
    table = table.reindex(columns=list(dict.fromkeys([*table, "roc_auc", "roc_auc_low", "roc_auc_high"])))
    return Evaluation(
        _findings(table, n_lists, positive, outcome),
        table,
        pd.DataFrame(bands, columns=["list", "students", "mean_score", "observed"]),
        pd.DataFrame(
            by_group, columns=["list", "column", "group", "students", "had_outcome", "in_top", "recall_at_k", "roc_auc"]
        ),
        pd.DataFrame(),
        [],
    )


def _ends(name: str, value: float, low: float, high: float) -> dict[str, float]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _top_scores(in_top: Array, positive: Array, k: int) -> dict[str, float]:
    found, n_positive = float(in_top @ positive), int(positive.sum())
    return (
        {"students": len(positive), "k": k, "found": found, "by_chance": k * positive.mean()}
        | _ends("precision_at_k", found / k, *map(float, wilson(found, k)))
        | _ends("recall_at_k", found / n_positive, *map(float, wilson(found, n_positive)))
    )


def _findings(table: pd.DataFrame, n_lists: int, positive: Array, outcome: str) -> list[str]:
    findings, first = [], table.index[0]
    for name, line in table[:n_lists].iterrows():
        found = found_in_top(line["found"], int(line["k"]), positive.mean(), outcome)
        findings.append(f"{name}: {found}" if n_lists > 1 else found)
    if len(rules := table[n_lists:]):
        best = rules["found"].idxmax()
        findings.append(f"The best simple rule, {best}, would find {rules['found'][best]:,.0f}.")
    for name, line in table[1:n_lists].dropna(subset=table.filter(["auc_gain"]).columns).iterrows():
        if "auc_gain" in line:
            gain, low, high = line[["auc_gain", "auc_gain_low", "auc_gain_high"]]
            verdict = "better than" if low > 0 else "worse than" if high < 0 else "no differently, beyond chance, from"
            findings.append(f"{name} ranks {verdict} {first}: ROC AUC {gain:+.3f} ({low:+.3f} to {high:+.3f}).")
    same = "of every list's class " if n_lists > 1 else ""
    findings.append(
        f"This counts the {len(positive):,} students {same}whose outcome is known, of whom {positive.sum():,} had it."
    )
    return findings
