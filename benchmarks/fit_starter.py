"""Fit the starter on OULAD, and write it into the package: `python -m benchmarks.fit_starter`."""

import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fewlabel.courses import starter
from fewlabel.courses.features import TOPICS, TYPICAL, WORK_TOPICS
from fewlabel.courses.oulad import FAILED, oulad_courses
from fewlabel.data.catalogue import fetch
from fewlabel.data.weekly import OULAD_BACKGROUND, weekly_rows
from fewlabel.experiment.options import read_option

WEEKS = (1, 2, 4, 6, 8, 12)
TESTED_WEEKS = (2, 4, 6, 8)
_PENALTY = 100  # scikit-learn's alpha, chosen by leaving out each module of 2013 in turn


def oulad_folder() -> Path:
    return fetch("oulad_weekly", read_option("dataset", "oulad_weekly")["source"])


@functools.cache
def oulad(weeks: tuple[int, ...] = WEEKS) -> pd.DataFrame:
    return weekly_rows(
        oulad_courses(oulad_folder(), last_week=max(weeks)),
        weeks,
        [*OULAD_BACKGROUND, "code_presentation"],
    )


def without_work(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: TYPICAL[name] for topic in WORK_TOPICS for name in TOPICS[topic]})


def fitted(rows: pd.DataFrame) -> starter.Weights:
    terms = starter.terms(rows)
    model = LogisticRegression(alpha=_PENALTY, tol=1e-8, max_iter=1000).fit(terms, rows["outcome"] == FAILED)
    return dict(zip(terms.columns, model.coef_[0].round(4).tolist()))


def tested_rows() -> pd.DataFrame:
    """The 2014 students who were not enrolled in 2013, with the scores of a starter that never saw their module."""
    rows, people = oulad(), pd.read_csv(oulad_folder() / "studentInfo.csv")
    earlier = people.loc[people["code_presentation"].str.startswith("2013"), "id_student"]
    test = rows[~rows["student"].isin(earlier) & rows["week"].isin(TESTED_WEEKS)]
    risk, risk_without_marks = np.zeros((2, len(test)))
    for module, at in test.groupby("code_module").indices.items():
        weights = fitted(rows[rows["code_module"] != module])
        risk[at] = starter.log_odds(test.iloc[at], weights)
        risk_without_marks[at] = starter.log_odds(without_work(test.iloc[at]), weights)
    return test.assign(risk=risk, risk_without_marks=risk_without_marks)


if __name__ == "__main__":
    content = {"fitted_on": read_option("dataset", "oulad")["credit"] + " OULAD.", "weights": fitted(oulad())}
    content["roc_auc_by_week"] = {
        int(week): round(roc_auc_score(own["outcome"] == FAILED, own["risk"]), 3)
        for week, own in tested_rows().groupby("week")
    }
    starter.FILE.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
