"""Lists from a course's log: accuracy by week, the starter elsewhere, few local outcomes, and speed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.common import cpu_seconds, measured, show
from benchmarks.fit_starter import fitted, oulad, oulad_folder, tested_rows
from fewlabel.courses import starter
from fewlabel.courses.features import NAMES, RULES
from fewlabel.courses.folder import read_course
from fewlabel.courses.oulad import FAILED, oulad_courses
from fewlabel.courses.simulation import simulate_course
from fewlabel.data.encoding import Encoder
from fewlabel.data.weekly import OULAD_BACKGROUND, RUN, weekly_rows
from fewlabel.labels import UNLABELLED
from fewlabel.methods.auto import AutoSSL
from fewlabel.methods.from_starter import FromStarter

WEEKS = (2, 4, 6, 8)
LOCAL_OUTCOMES = (10, 20, 50, 200)


def main() -> None:
    # A child process inherits its parent's peak of memory, so the parts that measure it come first.
    for part in (size, speed, by_week, elsewhere, few_outcomes):
        part()


def _auc_by_week(rows: pd.DataFrame, fails: pd.Series, scores: dict[str, np.ndarray]) -> pd.DataFrame:
    rules = {rule: sign * rows[name].to_numpy() for rule, (name, sign) in RULES.items()}
    figures = {
        week: {name: roc_auc_score(fails.iloc[at], score[at]) for name, score in (scores | rules).items()}
        for week, at in rows.groupby("week").indices.items()
    }
    return pd.DataFrame(figures).assign(mean=lambda table: table.mean(axis=1))


def by_week() -> None:
    rows, test = oulad(), tested_rows()
    train, scores = rows[rows["code_presentation"].str.startswith("2013")], {}
    for name, columns in (("auto", NAMES), ("auto, with background", NAMES + OULAD_BACKGROUND)):
        encoder = Encoder().fit(train[columns])
        model = AutoSSL(random_state=0).fit(encoder.transform(train[columns]), (train["outcome"] == FAILED) * 1)
        scores[name] = model.predict_proba(encoder.transform(test[columns]))[:, 1]
    scores |= {"starter": test["risk"].to_numpy(), "starter, without marks": test["risk_without_marks"].to_numpy()}
    title = f"OULAD 2014 ({(test['week'] == 4).sum():,} students at week 4): ROC AUC by week"
    show(title, _auc_by_week(test, test["outcome"] == FAILED, scores))
    _starter_by_group(test.query("week == 4"))


def _starter_by_group(rows: pd.DataFrame) -> None:
    rows = rows.assign(is_listed=rows.groupby(RUN)["risk"].rank(pct=True) > 0.8, fails=rows["outcome"] == FAILED)
    figures = {
        f"{column} {group}": {
            "ROC AUC": roc_auc_score(own["fails"], own["risk"]),
            "listed, of those who failed": own.loc[own["fails"], "is_listed"].mean(),
            "listed, of those who passed": own.loc[~own["fails"], "is_listed"].mean(),
        }
        for column in ("gender", "disability")
        for group, own in rows.groupby(column)
    }
    show("The starter at week 4, listing a fifth of each course", pd.DataFrame(figures).T)


def _rows_of(log: pd.DataFrame | Path, start: str, weeks: tuple[int, ...]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "course.yaml").write_text(f"start: {start}\n")
        if isinstance(log, Path):
            (folder / "log.csv").symlink_to(log)
        else:
            log.to_csv(folder / "log.csv", index=False)
        return weekly_rows([read_course(folder)], weeks)


def elsewhere() -> None:
    """The shipped starter on logs alone."""
    data = oulad_folder().parent
    rows = _rows_of(data / "moodle_dublin/Course_Activity_Obfuscated.csv", "2018-01-22", WEEKS)
    grades = pd.read_csv(data / "moodle_dublin/Course_Grades_Obfuscated.csv", dtype={"StudentId": str})
    rows["fails"] = rows["student"].map(grades.set_index("StudentId")["Overall"] < 40)
    courses = {"moodle_dublin": rows.dropna(subset="fails")}
    log = pd.read_csv(data / "kdd2015/log.csv").rename(columns={"enrollment_id": "student"})
    rows = pd.concat(_rows_of(own, own["time"].min()[:10], (1, 2, 3, 4)) for _, own in log.groupby("course"))
    outcomes = pd.read_csv(data / "kdd2015/outcomes.csv", dtype={"enrollment_id": str}).set_index("enrollment_id")
    courses["kdd2015"] = rows.assign(fails=rows["student"].map(outcomes["dropout"]))
    for name, rows in courses.items():
        scores = {"starter": starter.log_odds(rows, starter.shipped())}
        show(f"{name}: ROC AUC by week", _auc_by_week(rows, rows["fails"].astype(bool), scores))


def _pairs_of_runs(year: str) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each run of the year in two halves of students, with the score of a starter that never saw the module."""
    rows = oulad()
    for module, own in rows[rows["code_presentation"].str.startswith(year)].groupby("code_module"):
        others = rows[(rows["code_module"] != module) & (rows["code_presentation"] < str(int(year) + 1))]
        own = own.assign(**{starter.COLUMN: starter.log_odds(own, fitted(others))})
        for _, run in own.groupby(RUN):
            is_test = run["student"] % 2 == 0
            yield run[~is_test], run[is_test & run["week"].isin(WEEKS)]


def few_outcomes(year: str = "2014") -> None:
    random, gains = np.random.default_rng(0), []
    for train, test in _pairs_of_runs(year):
        encoder, fails = Encoder().fit(train[[starter.COLUMN, *NAMES]]), (train["outcome"] == FAILED).to_numpy() * 1
        X, X_test = (encoder.transform(part[[starter.COLUMN, *NAMES]]) for part in (train, test))
        students = train["student"].unique()
        known = {str(n): random.permutation(students)[:n] for n in LOCAL_OUTCOMES} | {"all": students}
        labels = {name: np.where(train["student"].isin(some), fails, UNLABELLED) for name, some in known.items()}
        # Whoever has left by week 8 is the only known leaver; `dataset.blank_outcome` counts the rest as staying.
        labels["early withdrawals"] = (~train["student"].isin(train.loc[train["week"] == 8, "student"])).to_numpy() * 1
        scores = {"starter": test[starter.COLUMN].to_numpy()}
        for name, y in labels.items():
            if {0, 1} <= set(y):
                rows_a_student = (y != UNLABELLED).sum() / train["student"][y != UNLABELLED].nunique()
                scores[name] = FromStarter(rows_a_student=rows_a_student).fit(X, y).predict_proba(X_test)[:, 1]
        if len(students) >= 500:
            y = np.where(train["student"].isin(random.permutation(students)[:500]), fails, UNLABELLED)
            scores["500, no starter"] = AutoSSL(random_state=0).fit(X[:, 1:], y).predict_proba(X_test[:, 1:])[:, 1]
        mean_auc = _auc_by_week(test, test["outcome"] == FAILED, scores)["mean"][list(scores)]
        gains.append(mean_auc.drop("starter") - mean_auc["starter"])
    show(
        f"Gain in ROC AUC over the starter, in the runs of {year}", pd.DataFrame(gains).agg(["mean", "min", "count"]), 4
    )


def speed() -> None:
    """Beside tsfresh, which must be installed. Its smallest set of features, of clicks by day."""
    with tempfile.TemporaryDirectory() as folder:
        code = "from benchmarks.fit_starter import oulad; oulad(tuple(range(1, 9)))"
        print(f"\nAll of OULAD to features for 8 weeks: {measured(folder, '-c', code)}")
    from tsfresh import extract_features
    from tsfresh.feature_extraction import MinimalFCParameters

    def by_hand(module: str) -> None:
        filters = [("code_presentation", "==", "2013J"), *([("code_module", "==", module)] if module != "all" else [])]
        clicks = pd.read_parquet(oulad_folder() / "studentVle.parquet", filters=filters)
        clicks["enrolment"] = clicks.groupby(["code_module", "id_student"], observed=True).ngroup()
        daily = clicks.groupby(["enrolment", "date"], as_index=False)["sum_click"].sum()
        for week in range(1, 9):
            extract_features(
                daily[daily["date"] < 7 * week],
                column_id="enrolment",
                column_sort="date",
                default_fc_parameters=MinimalFCParameters(),
                n_jobs=0,
                disable_progressbar=True,
            )

    for module in ("DDD", "all"):
        ours = cpu_seconds(weekly_rows, oulad_courses(oulad_folder(), module, "2013J", 8), range(1, 9))[0]
        print(f"2013J, module {module}, CPU seconds: ours {ours:.2f}, tsfresh {cpu_seconds(by_hand, module)[0]:.2f}")


def size() -> None:
    with tempfile.TemporaryDirectory() as name:
        predict = ("-m", "fewlabel", "predict", "starter", "course", "--out", "list.csv")
        simulate_course(folder := Path(name) / "course", students=2000)
        print(f"\nA list for 2,000 students: {measured(name, *predict)}")
        events = pl.read_csv(folder / "log.csv")
        (folder / "log.csv").unlink()
        for table in ("roster", "grades", "outcomes"):
            (folder / f"{table}.csv").unlink()
        for n_events in (10**7, 10**8):
            # Copies of the class, under 25 sets of ids.
            copies = [
                events.lazy().with_columns(pl.col("student") + f"-{copy % 25}")
                for copy in range(n_events // len(events))
            ]
            pl.concat(copies).sink_parquet(folder / "log.parquet")
            print(f"{len(copies) * len(events):,} events of 50,000 students: {measured(name, *predict)}")
