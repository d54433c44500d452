"""From a run's folds to its metrics and aggregates. Nothing that leaves here is about one student."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.courses.features import RULES
from fewlabel.courses.starter import COLUMN as STARTER_COLUMN
from fewlabel.data.schema import SMALLEST_GROUP
from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.evaluation import fairness, scores
from fewlabel.evaluation.top import best_single_column, found_in_top
from fewlabel.experiment.fold import FoldResult, Predictions, Synthetic, hidden_rows
from fewlabel.experiment.fold_scores import fold_scores, group_counts, hidden_scores, jackknife
from fewlabel.experiment.own_metrics import OwnMetric
from fewlabel.experiment.run_config import RunConfig
from fewlabel.labels import UNLABELLED

CALIBRATED_WITHIN = 0.05  # the mean gap between score and observed share, below which a score is a probability
_FEWEST_TO_CALIBRATE, _FEWEST_OF_A_KIND = 100, 20  # tested rows; any low score is within that gap of a rare class


@dataclass
class Summary:
    metrics: dict[str, float] = field(default_factory=dict)
    series: dict[str, list[float]] = field(default_factory=dict)  # one step a fold, or a round
    details: dict[str, Any] = field(default_factory=dict)


def summarise(
    table: Table, folds: list[Fold], results: list[FoldResult], synthetic: list[Synthetic], config: RunConfig
) -> Summary:
    scored, final = results[: len(folds) - 1], results[-1]  # with no model to store, the last fold's stands in
    summary, tests = Summary(), [fold.test for fold in folds[:-1]]
    own = [OwnMetric(name, settings) for name, settings in config.metrics.items()]
    tested, hidden = np.concatenate(tests), [hidden_rows(table, fold) for fold in folds[:-1]]

    def by_fold_of(on_tests: list[Predictions], on_hidden: list[Predictions | None]) -> pd.DataFrame:
        return pd.DataFrame(
            fold_scores(table, test, on_test, own) | hidden_scores(table, rows, on_rows)
            for test, on_test, rows, on_rows in zip(tests, on_tests, hidden, on_hidden)
        )

    by_fold = by_fold_of([r.predictions for r in scored], [r.hidden for r in scored])
    by_fold["fit_seconds"] = [result.seconds for result in scored]
    if synthetic:
        by_fold["generator_seconds"] = [part.seconds for part in synthetic[:-1]]
    for name, values in by_fold.items():
        summary.metrics |= {name: values.mean(), f"{name}_std": values.std()}
        summary.series[f"fold_{name}"] = values.tolist()
        if "_diff" in name or name == "roc_auc":
            summary.metrics[f"{name}_folds"] = values.count()
    controls = [result.control for result in scored if result.control is not None]
    no_pools = [result.no_pool for result in scored if result.no_pool is not None]
    if len(no_pools) < len(scored):
        no_pools = []
    control = by_fold_of(controls, [result.control_hidden for result in scored])
    no_pool = by_fold_of(no_pools, [result.no_pool_hidden for result in scored])
    for prefix, theirs in (("control", control), ("no_pool", no_pool)):
        summary.metrics |= dict(theirs.filter(["accuracy", "f1_macro", "roc_auc"]).mean().add_prefix(f"{prefix}_"))
    summary.metrics |= {
        "folds": len(tests),
        "constant_folds": sum(len(set(result.predictions.predicted)) == 1 for result in scored),
        "labels_used": (folds[-1].y != UNLABELLED).sum(),
        "score_range": np.ptp(final.predictions.score),
    }
    summary.details = {
        "classes": table.schema.classes,
        "positive": table.schema.classes[table.schema.positive],
        "rows": len(table.y),
        "labels_used": np.bincount(
            folds[-1].y[folds[-1].y != UNLABELLED], minlength=len(table.schema.classes)
        ).tolist(),
        "features": table.schema.names,
        "left_out": table.left_out,
        "folds": by_fold.to_dict("list"),
        "control_folds": control.to_dict("list"),
        "no_pool_folds": no_pool.to_dict("list"),
        "views": final.views,
    }
    pooled, pooled_control = _joined([result.predictions for result in scored]), _joined(controls)
    _add_pooled(summary, table, tested, pooled, pooled_control, config.top_k)
    if no_pools:
        summary.details["no_pool_intervals"] = _intervals(table, tested, _joined(no_pools))
    if len(tests) == 1:
        parts = {"folds": [pooled], "control_folds": controls, "no_pool_folds": no_pools}
        summary.details["jackknife"] = {
            name: jackknife(table, tests[0], seen[0], own) for name, seen in parts.items() if seen
        }
    if config.importance:
        falls = {kind: pd.DataFrame([result.falls[kind] for result in scored]) for kind in scored[0].falls}
        summary.details["importance"] = {kind: frame.to_dict("list") for kind, frame in falls.items()}
    _add_rounds(summary, scored)
    if table.week is not None:
        _add_weeks(summary, table, table.week, tested, pooled)
    if synthetic:
        summary.details["synthetic"] = about = synthetic[-1].description
        summary.metrics |= {
            f"synthetic_{key}": about[key] for key in ("rows", "fidelity", "pair_trends", "copies") if key in about
        }
        summary.metrics["synthetic_lost_classes"] = len(about.get("lost_classes", []))
        summary.metrics["synthetic_lost_categories"] = sum(map(len, about.get("lost_categories", {}).values()))
    return summary


def _joined(parts: list[Predictions]) -> Predictions:
    return Predictions._make(np.concatenate(column) for column in zip(*parts))


def _intervals(table: Table, rows: Array, seen: Predictions) -> dict[str, list[float]]:
    """Each headline score on all tested rows together, then the ends of its 95% interval."""
    y = table.y[rows]
    # A student's rows are no independent evidence, so the widths come from one row of each.
    once = slice(None) if table.person is None else np.unique(table.person[rows], return_index=True)[1]
    n_classes, positive = len(table.schema.classes), y == table.schema.positive
    observed = scores.label_scores(scores.confusion(y, seen.predicted, n_classes))
    counts = scores.confusion(y[once], seen.predicted[once], n_classes)
    of_one_each, samples = scores.label_scores(counts), scores.label_scores(scores.resampled(counts))
    found = {
        name: _centred(float(observed[name]), float(of_one_each[name]), scores.interval(samples[name]))
        for name in ("accuracy", "f1_macro")
    }
    ranked = positive[once], seen.priority[once]
    auc = _centred(scores.roc_auc(positive, seen.priority), scores.roc_auc(*ranked), scores.roc_auc_interval(*ranked))
    return found | {"roc_auc": auc}


def _centred(score: float, centre: float, ends: tuple[float, float]) -> list[float]:
    return [score, *np.clip(np.add(ends, score - centre), 0, 1).tolist()]


def _why_no_gap(column: str, counts: Array, positive: str) -> str:
    """Empty if both gaps were measured."""
    if len(counts) < 2:
        return f"No gap was measured: '{column}' has no two groups of {SMALLEST_GROUP} students with known outcomes."
    for truth, kind in ((1, f"'{positive}'"), (0, f"not '{positive}'")):
        if (counts[:, truth].sum(axis=1) > 0).sum() < 2:
            return f"The odds gap was not measured: only one group of '{column}' has students who are {kind}."
    return ""


def _add_top(summary: Summary, table: Table, rows: Array, seen: Predictions, top_k: int) -> Array:
    """Score the top of the list, beside chance and one column. Returns how far each row is in the top."""
    # A list is of one week, so a course is scored in its middle one.
    week = None if table.week is None else int(np.quantile(table.week[rows], 0.5, method="lower"))
    is_listed = np.ones(len(rows), bool) if table.week is None else table.week[rows] == week
    positive = table.y[rows[is_listed]] == table.schema.positive
    k = int(np.clip(positive.sum(), 1, top_k))  # a longer list could not be all right
    top = np.full(len(rows), np.nan)
    top[is_listed] = scores.in_top(seen.priority[is_listed], k)
    n_found = top[is_listed][positive].sum()
    columns = table.features.drop(columns=[STARTER_COLUMN] if week else [], errors="ignore").iloc[rows[is_listed]]
    rule, risk = best_single_column(columns, positive)
    n_by_rule = scores.in_top(risk, k)[positive].sum()
    summary.metrics |= {
        "k": k,
        "precision_at_k": n_found / k,
        "recall_at_k": n_found / max(positive.sum(), 1),
        "rule_precision_at_k": n_by_rule / k,
    }
    found = found_in_top(n_found, k, positive.mean(), f"'{table.schema.classes[table.schema.positive]}'", "its")
    auc = scores.roc_auc(positive, seen.priority[is_listed])
    summary.details["tested"] = [
        f"When tested on {len(positive):,} students{f' in week {week}' if week else ''}, {found} "
        f"The best single column, chosen with hindsight ({rule}), would find {n_by_rule:.0f}.",
        f"It put a student with that outcome above one without in {auc:.0%} of pairs. Guessing gives 50%.",
    ]
    return top


def _add_pooled(
    summary: Summary, table: Table, rows: Array, seen: Predictions, control: Predictions, top_k: int
) -> None:
    y = table.y[rows]
    positive = y == table.schema.positive
    top = _add_top(summary, table, rows, seen, top_k)
    sizes, said, happened = scores.reliability(positive, seen.score)
    error = scores.calibration_error(sizes, said, happened)
    summary.metrics |= {
        "brier": np.mean((seen.score - positive) ** 2),
        "calibration_error": error,
    }
    has_enough = len(y) >= _FEWEST_TO_CALIBRATE and int(np.bincount(positive, minlength=2).min()) >= _FEWEST_OF_A_KIND
    summary.details |= {
        "confusion": scores.confusion(y, seen.predicted, len(table.schema.classes)).tolist(),
        "intervals": _intervals(table, rows, seen),
        "control_intervals": _intervals(table, rows, control),
        "reliability": {"rows": sizes.tolist(), "score": said.tolist(), "observed": happened.tolist()},
        # Labelled rows that are no random sample cannot vouch for scores that were shifted to a prevalence.
        "calibrated": error <= CALIBRATED_WITHIN and has_enough and table.spec.prevalence is None,
        "groups": [line for name in table.audits for line in _by_group(table, name, rows, seen, control, top)],
    }
    if table.groups is not None:
        counts, names = group_counts(table, table.groups, rows, seen.predicted)
        summary.metrics |= {f"pooled_{name}": gap for name, gap in fairness.gaps(counts).items()}
        summary.details["gap_note"] = _why_no_gap(list(table.audits)[-1], counts, summary.details["positive"])
        summary.details["rows_without_group"] = {name: int(pd.isna(own).sum()) for name, own in table.audits.items()}
        summary.details["signed_gaps"] = signed = fairness.signed_gaps(counts, names)
        for rate, gap in signed.items():
            summary.metrics |= {f"signed_{rate}_{end}": gap[end] for end in ("difference", "low", "high")}  # type: ignore[misc]


def _by_group(
    table: Table, column: str, rows: Array, seen: Predictions, control: Predictions, top: Array
) -> list[dict[str, Any]]:
    counts, names = group_counts(table, table.audits[column], rows, seen.predicted)
    rates, y, lines = fairness.rates(counts), table.y[rows], []
    for i, name in enumerate(names):
        own = table.audits[column][rows] == name
        n_students = own.sum() if table.person is None else len(np.unique(table.person[rows][own]))
        if n_students < SMALLEST_GROUP:
            continue
        ours, theirs = (
            scores.label_scores(scores.confusion(y[own], p.predicted[own], len(table.schema.classes)))
            for p in (seen, control)
        )
        positives = own & (y == table.schema.positive)
        lines.append(
            {"column": column, "group": name, "rows": int(own.sum())}
            | {"accuracy": float(ours["accuracy"]), "f1_macro": float(ours["f1_macro"])}
            | {"f1_macro_gain": float(ours["f1_macro"] - theirs["f1_macro"])}
            | {rate: float(values[i]) for rate, values in rates.items()}
            | {"share_of_top_k": float(np.nansum(top[own]) / np.nansum(top))}
            | {"recall_in_top_k": float(np.nanmean(top[positives])) if np.isfinite(top[positives]).any() else np.nan}
        )
    return lines


def _add_weeks(summary: Summary, table: Table, week: Array, rows: Array, seen: Predictions) -> None:
    """ROC AUC in each week, for the model, the starter and the simple rules."""
    risks = {"model": seen.priority}
    for name, (column, sign) in (RULES | {"starter": (STARTER_COLUMN, 1)}).items():
        if column in table.features:
            risks[name] = sign * table.features[column].to_numpy()[rows]
    positive, weeks = table.y[rows] == table.schema.positive, np.unique(week[rows]).tolist()
    by_week = {
        name: [scores.roc_auc(positive[week[rows] == one], risk[week[rows] == one]) for one in weeks]
        for name, risk in risks.items()
    }
    summary.details["weeks"] = {"week": weeks, **by_week}
    summary.metrics |= {f"roc_auc_week_{one}": auc for one, auc in zip(weeks, by_week["model"])}


def _add_rounds(summary: Summary, results: list[FoldResult]) -> None:
    """Pseudo-labels by round, as means over the folds."""
    by_round = [np.mean(step, axis=0) for step in zip_longest(*(r.rounds for r in results), fillvalue=(0, 0, 0, 0))]
    added, synthetic, checkable, right = np.reshape(by_round, (-1, 4)).T
    rounds = {"added": added, "synthetic": synthetic, "right": right, "accuracy": scores.ratio(right, checkable)}
    summary.details["rounds"] = {name: values.tolist() for name, values in rounds.items()}
    summary.series |= {f"round_pseudo_labels_{name}": values.tolist() for name, values in rounds.items()}
    summary.metrics |= {
        "pseudo_labels": added.sum(),
        "pseudo_label_accuracy": float(scores.ratio(right.sum(), checkable.sum())),
    }
