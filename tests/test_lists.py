"""Lists that say where they came from, carry columns, are split by tutor, and are followed and checked."""

from datetime import date
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import ROLES, course, course_with_tutors
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from fewlabel import api
from fewlabel.errors import UserError
from fewlabel.evaluation.scores import roc_auc_gain
from fewlabel.lists.saved import read_list
from fewlabel.tracking.local import logged_model_of
from fewlabel.tracking.store import Store

TERM = course(300, 300, seed=1).assign(Tutor=lambda rows: np.array(["=North", "South"])[rows.index % 2])
ENDINGS = ["csv", "xlsx", "parquet", "html"]


@pytest.fixture
def model():
    return api.register(api.train(course(), **ROLES, folds=2), name="course")


def text_of(file):
    if file.suffix == ".xlsx":
        return str([list(sheet.values) for sheet in openpyxl.load_workbook(file)])
    if file.suffix == ".parquet":
        return pd.read_parquet(file).to_csv() + str(pd.read_parquet(file).attrs)
    return file.read_text(encoding="utf-8")


def test_course_reasons_state_the_students_own_facts():
    folder = Path("course")
    folder.mkdir()
    (folder / "course.yaml").write_text("start: 2026-09-21")
    days, names = pd.date_range("2026-09-21", periods=28).strftime("%Y-%m-%d"), list("ABCDEFGHIJ")
    log = [(name, day) for name in names for day in days[: 16 if name == "A" else 28]]
    pd.DataFrame(log, columns=["student", "time"]).to_csv(folder / "log.csv", index=False)
    grades = pd.DataFrame({"student": names[:-1], "assessment": "Essay", "score": [70] * 8 + [20]})
    grades.assign(submitted="2026-10-01", due="2026-10-02").to_csv(folder / "grades.csv", index=False)
    reasons = api.predict("starter", folder).set_index("student").filter(like="reason")
    assert "Not seen for 12 days (most were seen within 1)" in list(reasons.loc["A"])
    assert list(reasons.loc["J"].dropna()) == ["Essay not handed in (90% have)"]
    assert list(reasons.loc["I"].dropna()) == ["Essay marked 20 (class median 70)"]
    grades[-2:].assign(submitted="2026-10-01", due="2026-10-02").to_csv(folder / "grades.csv", index=False)
    assert "median" not in api.predict("starter", folder).to_csv()  # it would give the other mark away


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_list_is_read_back_with_its_origin_and_is_replaced(model, ending):
    term = TERM.assign(StudentID=TERM["StudentID"].mask(TERM.index == 0, "=1+1"))
    for _ in range(2):
        ranked = api.predict("models:/course@champion", term, carry="Tutor", out=(file := Path(f"list.{ending}")))
    saved = read_list(file)
    assert list(saved.ids) == list(ranked["StudentID"])
    assert list(saved.rows["Tutor"]) == list(ranked.merge(term, on="StudentID")["Tutor_y"])
    assert saved.rows["score"].to_numpy() == pytest.approx(ranked["score"].to_numpy())
    if ending != "csv":
        assert (saved.origin["model"], saved.origin["version"]) == ("course", "1")
        assert "Model: course, version 1" in text_of(file)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_tutors_file_names_only_their_students(ending):
    roster = pd.read_csv((folder := course_with_tutors()) / "roster.csv")
    earlier = api.predict("starter", folder, week=2)
    Path(f"list-by-Tutor/list-Former.{ending}").parent.mkdir()
    api.predict("starter", folder, week=2, out=f"former.{ending}")
    Path(f"former.{ending}").rename(f"list-by-Tutor/list-Former.{ending}")
    whole = api.predict("starter", folder, week=6, since=earlier, per="tutor", carry="Name", out=f"list.{ending}")
    files = sorted(Path("list-by-Tutor").iterdir(), key=lambda file: file.name.lower())
    assert [file.stem.lower() for file in files] == ["list-east", "list-none", "list-north"]
    for file, tutor in zip(files, ["../East", "", "north"]):
        is_own = roster["Tutor"].fillna("").str.lower() == tutor.lower()
        assert set(read_list(file).ids) == set(roster["student"][is_own]) & set(whole["student"])
        text = text_of(file)
        assert [student for student in roster["student"][~is_own] if student in text] == []


def test_a_note_in_a_cell_of_a_csv_list_is_never_lost():
    folder, north = course_with_tutors(), Path("list-by-Tutor/list-North.csv")
    for _ in range(2):
        api.predict("starter", folder, week=3, per="Tutor", out="list.csv")
    north = next(file for file in north.parent.iterdir() if file.name.lower() == north.name.lower())
    north.write_bytes(noted := north.read_bytes().replace(b",,", b",phoned,", 1))
    with pytest.raises(UserError, match="not replaced"):
        api.predict("starter", folder, week=4, per="Tutor", out="list.csv")
    pd.read_csv(folder / "roster.csv").assign(Tutor="West").to_csv(folder / "roster.csv", index=False)
    api.predict("starter", folder, week=4, per="Tutor", out="list.csv")
    assert {file.name for file in north.parent.iterdir()} == {north.name, "list-West.csv"}
    assert north.read_bytes() == noted


def test_changes_since_an_earlier_list():
    folder = course_with_tutors()
    before = api.predict("starter", folder, week=2, out="before.csv").set_index("student")["rank"]
    now = api.predict("starter", folder, week=6, since="before.csv")
    was = now["student"].map(before)
    assert (len(now) + 4) // 5 == 38  # a fifth of the class is its top
    is_top = now["rank"] <= 38
    assert list(now["last_rank"]) == list(was)
    assert list(now["change"] == "new") == list(is_top & (was > 38))
    assert list(now["change"] == "recovering") == list(~is_top & (was <= 38))
    assert (was - now["rank"])[now["change"] == "rising"].min() >= 0.15 * len(now)
    gone = set(before.index) - set(now["student"])
    assert gone == set(now.attrs["notes"][4].removeprefix("No longer in the class: ")[:-1].split(", "))
    with pytest.raises(UserError, match="later than"):
        api.predict("starter", folder, week=2, since=now)
    with pytest.raises(UserError, match="whole list"):
        api.predict("starter", folder, week=7, since=now[::2])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%dT%H:%M+10:00",
        "%d/%m/%Y %H:%M EDT",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%b %d, %Y",
        "%d-%b-%y",
    ],
)
def test_dates_of_leaving_are_read_as_a_column(model, form):
    today = pd.Timestamp.today().normalize()
    days = pd.Series(today + pd.to_timedelta((np.arange(len(TERM)) % 60 - 30) * 5, unit="D"), TERM.index)
    listed = api.predict(model, TERM.assign(left=days.dt.strftime(form)))
    assert set(listed["StudentID"]) == set(TERM["StudentID"][days > today])


def test_doubtful_dates_of_leaving_are_refused(model, monkeypatch):
    monkeypatch.setattr("fewlabel.lists.leavers.date", SimpleNamespace(today=lambda: date(2026, 6, 15)))
    with pytest.raises(UserError, match="'01/12/2026' in 'left' may be day-first or month-first"):
        api.predict(model, TERM.assign(left=np.where(TERM.index == 1, "01/12/2026", None)))
    with pytest.raises(UserError, match="Cannot read the date"):
        api.predict(model, TERM.assign(left=np.where(TERM.index == 1, "25/11/2025", "11/25/2025")))
    assert len(api.predict(model, TERM.assign(left=np.where(TERM.index == 1, "01/02/2026", None)))) == len(TERM) - 1


def test_students_who_left_are_not_on_a_tables_list(model):
    has_left = TERM.index % 10 == 0
    stayed = set(TERM["StudentID"][~has_left])
    assert set(api.predict(model, TERM.assign(Left=np.where(has_left, "2026-10-01", None)))["StudentID"]) == stayed
    days = np.where(has_left, "46300", "31/12/9999")
    assert set(api.predict(model, TERM.assign(left=days))["StudentID"]) == stayed
    with pytest.raises(UserError, match="'tbc'"):
        api.predict(model, TERM.assign(left=np.where(TERM.index == 1, "TBC", days)))
    status = TERM.assign(Status=np.where(has_left, "Withdrawn", "Active"))
    assert set(api.predict(model, status, left="Status=withdrawn")["StudentID"]) == stayed
    with pytest.raises(UserError, match="has left"):
        api.predict(model, status, left="Status")
    with pytest.raises(UserError, match="Did you mean 'withdrawn'"):
        api.predict(model, status, left="Status=Withdrew")


def test_the_scores_of_an_evaluation_are_right(model, cli):
    ranked = api.predict(model, TERM, out="list.csv")
    outcomes = TERM.sample(frac=1, random_state=0)[10:].assign(StudentID=lambda rows: rows["StudentID"].astype(int))
    pd.concat([outcomes, outcomes[:1].assign(StudentID=1)]).to_csv("outcomes.csv", index=False)
    known = ranked.merge(TERM.loc[outcomes.index], on="StudentID")
    drops_out = known["Outcome"] == "dropout"
    found = int(drops_out[:50].sum())

    checked = api.evaluate("list.csv", "outcomes.csv", positive="Dropout")
    line, ends = checked.scores.iloc[0], binomtest(found, 50).proportion_ci(method="wilson")
    assert line["roc_auc"] == pytest.approx(roc_auc_score(drops_out, known["score"]))
    assert line["recall_at_k"] == pytest.approx(found / drops_out.sum())
    assert list(line[["precision_at_k_low", "precision_at_k_high"]]) == pytest.approx(list(ends), abs=1e-4)
    assert line["brier"] == pytest.approx(((known["score"] - drops_out) ** 2).mean())
    assert list(checked.unmatched.iloc[0]) == [10, 1]
    assert list(checked.groups["students"]) == list(known["Gender"].value_counts().sort_index())
    said = cli("evaluate", "list.csv", "outcomes.csv", "--positive", "dropout")
    by_chance = f"picking at random would find {50 * drops_out.mean():.0f}."
    assert f"{found} of your top 50 had the outcome 'dropout'; {by_chance}" in said


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_cut_list_is_set_against_its_whole_class(model, ending):
    whole = api.evaluate(api.predict(model, TERM), TERM, positive="dropout", top=30).scores.iloc[0]
    api.predict(model, TERM, top=30, out=f"top.{ending}")
    cut = api.evaluate(f"top.{ending}", TERM, positive="dropout").scores.iloc[0]
    assert list(cut[["found", "by_chance", "recall_at_k"]]) == list(whole[["found", "by_chance", "recall_at_k"]])
    assert np.isnan(cut["roc_auc"])


def test_outcomes_in_other_forms(model):
    ranked = api.predict(model, TERM)
    expected = api.evaluate(ranked, TERM, positive="dropout").scores
    drops_out = TERM["Outcome"] == "dropout"
    ids = TERM[["StudentID"]].rename(columns={"StudentID": "Login"})
    forms = [
        (ids.assign(Result=np.where(drops_out, TERM["Tutor"], "Pass")), {"positive": "=North,South"}),
        (ids.assign(Mark=np.where(drops_out, 30, 70)), {"positive": "fail", "pass_mark": 40}),
        (ids.assign(Result="left")[drops_out], {"positive": "left", "only_positives": True}),
        (ids[drops_out], {"positive": "left", "only_positives": True}),
    ]
    for outcomes, options in forms:
        # These outcomes have other names than the model's, so its probabilities are not judged.
        scores = api.evaluate(ranked, outcomes, **options).scores
        pd.testing.assert_frame_equal(scores, expected.drop(columns=["brier", "calibration_error"]))
    with pytest.raises(UserError, match="only_positives"):
        api.evaluate(ranked, forms[2][0], positive="left")
    api.predict(model, TERM, top=20, out="top.csv")
    with pytest.raises(UserError, match="only the top"):
        api.evaluate("top.csv", forms[2][0], **forms[2][1])
    with pytest.raises(UserError, match="two different outcomes"):
        api.evaluate(ranked, pd.concat([TERM, TERM[:9].assign(Outcome="dropout")]), positive="dropout")


def test_lists_are_compared_on_the_same_students_beside_the_rules():
    folder = course_with_tutors()
    early, late = (api.predict("starter", folder, week=week) for week in (1, 8))
    checked = api.evaluate([early, late], folder / "outcomes.csv", positive="dropout")
    assert set(checked.scores["students"]) == {len(late)}
    assert "list 2 ranks better than list 1" in " ".join(checked.findings)
    log = pd.read_csv(folder / "log.csv").query("time < '2026-11-16'")
    known = late.merge(pd.read_csv(folder / "outcomes.csv"))
    events = known["student"].map(log["student"].value_counts()).fillna(0)
    expected = roc_auc_score(known["outcome"] == "dropout", -events)
    assert checked.scores.loc["fewest events, week 8", "roc_auc"] == pytest.approx(expected)


def test_the_interval_of_a_gain_covers_the_truth():
    random, positive = np.random.default_rng(0), np.arange(200) < 60
    draws = [positive + random.normal(size=200) + random.normal(size=(2, 200)) for _ in range(400)]
    covers = [low < 0 < high for _, low, high in (roc_auc_gain(positive, *pair) for pair in draws)]
    assert 0.92 < np.mean(covers) < 0.98


def test_only_aggregates_are_logged_to_the_version(model):
    ranked = api.predict(model, TERM, carry="Tutor", out="South.xlsx")
    checked = api.evaluate("South.xlsx", TERM, positive="dropout", by="Tutor", log=True)
    client = Store().client
    version = client.get_model_version("course", 1)
    assert version.tags[f"list.{ranked.attrs['origin']['made']}"].startswith(
        f"{checked.scores['found'].iloc[0]:.0f} of"
    )
    logged = {metric.key: metric.value for metric in client.get_logged_model(logged_model_of(version.source)).metrics}
    assert logged["list_roc_auc"] == checked.scores["roc_auc"].iloc[0]
    stored = b"".join(file.read_bytes() for file in Path("mlruns").rglob("*.*") if file.is_file())
    assert b"South" not in stored
    assert len(api.report(out="report").runs) == 1


def test_training_says_what_the_top_finds(cli):
    course(400, 400).to_csv("course.csv", index=False)
    said = cli("train", "dataset=file", "dataset.path=course.csv", "dataset.target=Outcome", "dataset.positive=dropout")
    rows = course(400, 400)
    by_grade = (rows.nsmallest(50, "Grade")["Outcome"] == "dropout").sum()
    sentence = f"(lowest Grade), would find {by_grade}."
    assert sentence in said
    cli("register")
    assert sentence in next(Path("mlruns").rglob("model_card.md")).read_text()
