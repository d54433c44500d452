"""Lists: what reasons cost, how faithful they are, and a term of a real course from week 2 to the outcomes."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from xgboost import XGBClassifier

from benchmarks.common import cpu_seconds, show
from benchmarks.fit_starter import oulad_folder
from fewlabel import AutoSSL, FewLabelClassifier, Rasco, Supervised, api
from fewlabel.evaluation.shapley import sampled_effects
from fewlabel.lists.table_reasons import table_reasons
from fewlabel.model.effects import column_effects
from fewlabel.trees import RandomForest

METHODS = {
    "auto": AutoSSL(),
    "logistic": Supervised(LogisticRegression()),
    "rasco over rf": Rasco(RandomForest(), max_iterations=1),
    "xgb": Supervised(XGBClassifier(n_jobs=1)),
    "nb": Supervised(GaussianNB()),
}


def main() -> None:
    reasons()
    term()


def reasons() -> None:
    figures = {(name, width): _reasons(method, width) for name, method in METHODS.items() for width in (30, 300)}
    show("Reasons for 5,000 students, by the number of columns", pd.DataFrame(figures).T, 2)


def _reasons(method: object, n_columns: int) -> dict[str, float]:
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.normal(size=(6000, n_columns))).add_prefix("c")
    risk = X.iloc[:, :10] @ np.linspace(2, 0.5, 10) + X["c0"] * X["c1"] + 2 * random.normal(size=len(X))
    model = FewLabelClassifier(method, random_state=0).fit(X[:1000], (risk[:1000] > 2).where(X.index[:1000] < 500))
    new = X[1000:].round(2)
    table_reasons(model, new, new, np.arange(1))  # compiles
    seconds = cpu_seconds(table_reasons, model, new, new, np.arange(len(new)))[0]
    top = model.encoder_.transform(new.iloc[np.argsort(-model.predict_proba(new)[:, 1])[:1000:20]])

    def score(is_own: np.ndarray) -> np.ndarray:
        return model.method_.predict_proba(np.where(is_own, top, model.typical_))[:, 1]

    reference = sampled_effects(score, n_columns, 40 * n_columns)
    agrees = column_effects(model, top, model.typical_).argmax(axis=1) == reference.argmax(axis=1)
    return {"CPU seconds": seconds, "same top reason": agrees.mean()}


def _write_course(folder: Path, presentation: str, start: str) -> Path:
    """A run of OULAD's module DDD, as an LMS would export it."""

    def read(name: str) -> pd.DataFrame:
        file = oulad_folder() / f"{name}.parquet"
        rows = pd.read_parquet(file) if file.exists() else pd.read_csv(file.with_suffix(".csv"), na_values="?")
        return rows.query("code_module == 'DDD' and code_presentation == @own", local_dict={"own": presentation})

    def dates(days: pd.Series) -> pd.Series:
        return pd.Timestamp(start) + pd.to_timedelta(days, unit="D")

    people, clicks = read("studentInfo").merge(read("studentRegistration")), read("studentVle")
    work = pd.read_csv(oulad_folder() / "studentAssessment.csv", na_values="?").merge(read("assessments"))
    tables = {
        "roster": people[["id_student", "gender", "disability"]].assign(left=dates(people["date_unregistration"])),
        "log": clicks[["id_student"]].assign(
            time=dates(clicks["date"]), activity=clicks["id_site"], count=clicks["sum_click"]
        ),
        "grades": work[["id_student", "score"]].assign(
            assessment=work["id_assessment"], submitted=dates(work["date_submitted"]), due=dates(work["date"])
        ),
        "outcomes": people[["id_student"]].assign(
            outcome=np.where(people["final_result"].isin(["Fail", "Withdrawn"]), "failed or left", "passed")
        ),
    }
    (folder := folder / f"DDD-{presentation}").mkdir()
    (folder / "course.yaml").write_text(f"start: {start}\n")
    for name, table in tables.items():
        table.rename(columns={"id_student": "student"}).to_csv(folder / f"{name}.csv", index=False)
    return folder


def term() -> None:
    with tempfile.TemporaryDirectory() as name:
        earlier, course = (
            _write_course(Path(name), "2013J", "2013-10-01"),
            _write_course(Path(name), "2014J", "2014-10-01"),
        )
        model = api.register(api.train(earlier, positive="failed or left", store=name), name="DDD")
        figures, last = {}, None
        for week in (2, 4, 6, 8, 12):
            ranked = api.predict(model, course, week=week, since=last, out=(page := Path(name, f"week{week}.html")))
            checked = api.evaluate(page, course, positive="failed or left", log=True, store=name).scores
            figures[week] = {
                "new to the top 50": (ranked["change"] == "new").sum() if last else np.nan,
                **checked.iloc[0][["students", "found", "by_chance", "roc_auc"]],
                "found by the best rule": checked["found"][1:].max(),
                "roc_auc of the best rule": checked["roc_auc"][1:].max(),
            }
            last = page
    show("DDD 2014J, by a model of 2013J", pd.DataFrame(figures), 2)
