"""A list as one HTML page that needs nothing else."""

import json
from functools import cache
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from fewlabel.arrays import Array
from fewlabel.lists.risk_list import REASONS, RiskList
from fewlabel.reading.cells import as_text, categories, spellings

_MOST_CHOICES = 200  # in the filter of a carried column
_CHART = 0  # its key in a student's row, which no heading can be
_CHART_WIDTH, _CHART_HEIGHT = 100, 30
_CHANGES = {
    "new": "▲ New to the top",
    "still": "● Still in the top",
    "rising": "↗ Rising",
    "recovering": "▼ Recovering",
}
_LIMITS = (
    "Some students at the top will do well, and some lower down will not. The reasons say what raised the score, "
    "not what causes the outcome. Use the list to offer help, and never to deny anything."
)


def list_page(ranked: RiskList) -> str:
    rows = ranked.rows
    shown = rows.assign(**{name: as_text(rows[name]) for name in [ranked.id, *ranked.carried]})
    if "change" in rows:
        shown["change"] = rows["change"].map(_CHANGES)
    filters = {}
    for name in ["change"] * ("change" in rows) + ranked.carried:
        spelt = spellings(shown[name])
        # Names and addresses are for the search box.
        if 0 < len(spelt) <= _MOST_CHOICES and (name == "change" or len(spelt) < max(shown[name].count(), 2)):
            shown[name] = pd.Series(categories(shown[name]), shown.index).map(spelt)
            filters[name] = sorted(shown[name].dropna().unique())
    students = shown.astype(object).where(shown.notna(), "").to_dict("records")
    if ranked.weekly_events is not None and ranked.class_events is not None:
        for student, events in zip(students, ranked.weekly_events[rows.index]):
            student[_CHART] = _chart(events, ranked.class_events)
    saved = shown.filter([ranked.id, "rank", "score", "prediction", "margin", *ranked.carried])
    return _template().render(
        ranked=ranked,
        attention=_attention(ranked),
        limits=_LIMITS,
        students=students,
        reasons=REASONS,
        chart=_CHART,
        filters=filters,
        has_change="change" in rows,
        has_prediction=rows["prediction"].notna().any(),
        saved={"origin": ranked.origin, "rows": json.loads(saved.to_json(orient="records", double_precision=15))},
    )


@cache  # a page for each tutor would compile it hundreds of times
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {}  # the columns keep their order
    return environment.get_template("page.html")


def _attention(ranked: RiskList) -> str:
    origin, rows = ranked.origin, ranked.rows
    if ranked.part:
        n_top = (rows["rank"] <= ranked.top).sum()
        return f"{n_top:,} of these {len(rows):,} students are among the {ranked.top:,} most at risk in the class."
    if "flagged" in origin:
        return (
            f"{origin['flagged']:,} of {origin['students']:,} students need attention: the model expects the outcome "
            f"'{origin['positive']}' for them."
        )
    return (
        f"Start with the {ranked.top:,} most at risk, of {origin['students']:,} students. "
        "This model ranks them, but cannot say how many will fail or leave."
    )


def _chart(events: Array, usual: Array) -> dict[str, str]:
    """A bar for each week, and the class's median as a line, both as SVG paths."""
    step, scale = _CHART_WIDTH / len(events), (_CHART_HEIGHT - 1) / max(events.max(), usual.max(), 1)
    edges = np.arange(len(events)) * step
    bars = (
        f"M{x + 0.15 * step:.1f} {_CHART_HEIGHT}v{-n * scale:.1f}h{0.7 * step:.1f}V{_CHART_HEIGHT}z"
        for x, n in zip(edges, events)
    )
    line = (f"M{x:.1f} {_CHART_HEIGHT - n * scale:.1f}h{step:.1f}" for x, n in zip(edges, usual))
    own, others = (", ".join(f"{n:.0f}" for n in counts) for counts in (events, usual))
    return {"bars": "".join(bars), "line": "".join(line), "words": f"Events by week: {own}. Class median: {others}."}
