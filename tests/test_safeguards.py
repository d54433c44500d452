"""Defaults that keep a wrong model or a wrong list from the user, and the user's files from harm."""

import json
import stat
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import QUICK, ROLES, course, file_arguments, file_table, posix_only

from fewlabel import api
from fewlabel.errors import UserError
from fewlabel.tracking.store import Store

COURSE, TERM = course(400, 250), course(300, 0, seed=1).drop(columns="Outcome")
LEFT = (COURSE["Outcome"] == "dropout").to_numpy()
RANDOM = np.random.default_rng(0)


def train(rows=COURSE, **settings):
    return api.train(rows, **(ROLES | {"folds": 3} | settings))


def model_of(rows=COURSE, **settings):
    return api.register(train(rows, **settings), name="course")


def table_of(rows, **settings):
    rows.to_csv("course.csv", index=False)
    return file_table("course.csv", **settings)


def noise(rows):
    return rows.assign(Outcome=np.random.default_rng(1).permutation(rows["Outcome"]))


@pytest.mark.parametrize("columns", [list(COURSE), list(COURSE)[1:]], ids=["with ids", "without"])
def test_copies_of_a_row_stay_on_one_side_without_an_id(columns):
    [run] = train(pd.concat([noise(COURSE)[columns]] * 3), id=None, method="supervised")
    assert run.metrics["roc_auc"] == pytest.approx(0.5, abs=0.1)


def test_students_who_merely_look_alike_are_not_copies():
    coarse = COURSE[["Gender", "Support", "Outcome"]].assign(Passed=COURSE["Grade"] > 55)
    assert table_of(coarse, id=None).person is None


@pytest.mark.parametrize("heading", ["StudentID", "Tanuló"])
@pytest.mark.parametrize("outcome_varies", [False, True])
def test_many_rows_a_student_without_an_id_get_a_question(heading, outcome_varies):
    students = course(40, 40).assign(StudentID=lambda rows: "N" + rows["StudentID"])
    weekly = pd.concat(students.assign(Week=week, Logins=RANDOM.poisson(9, 40)) for week in range(8))
    weekly = (noise(weekly) if outcome_varies else weekly).rename(columns={"StudentID": heading})
    with pytest.raises(UserError, match=rf"dataset\.id={heading}"):
        table_of(weekly, id=None)
    assert table_of(weekly, id=heading).person.max() == 39


@pytest.mark.parametrize("id_column", ["StudentID", None])
def test_a_list_has_each_student_once(id_column):
    model = model_of(id=id_column)
    once, twice = (api.predict(model, rows, top=20) for rows in (TERM, pd.concat([TERM, TERM])))
    pd.testing.assert_frame_equal(once, twice)
    assert (twice.attrs["rows"], len(twice.attrs["skipped"])) == (300, 300)


GIVEAWAYS = {
    "Status": np.where(LEFT ^ (np.arange(400) % 25 == 0), "gone", "here"),
    "Exam": np.where(LEFT, 20, 55) + RANDOM.integers(30, size=400),
    "Left on day": np.where(LEFT & (np.arange(400) % 3 == 0), RANDOM.integers(90, size=400), np.nan),
    "Survey": COURSE["Logins"].where(COURSE["Outcome"].notna()),
    "Course total (Real)": COURSE["Grade"],
    "Unposted Final Score": COURSE["Grade"],
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_giveaway_is_left_out_unless_it_is_kept(name):
    rows = COURSE.assign(**{name: GIVEAWAYS[name]})
    assert table_of(rows).fingerprint == table_of(COURSE).fingerprint
    assert name in table_of(rows, keep=[name]).features


@pytest.mark.parametrize(
    ("file", "roles", "strongest"),
    [
        ("uci697_dropout/data.csv", {"target": "Target", "positive": "Dropout"}, "Curricular units 2nd sem (approved)"),
        ("uci320_student/student-por.csv", {"target": "G3", "positive": "fail", "pass_mark": 10}, "G2"),
        ("uci320_student/student-mat.csv", {"target": "G3", "positive": "fail", "pass_mark": 10}, "G2"),
        ("xapi_edu/xAPI-Edu-Data.csv", {"target": "Class", "positive": "L"}, "StudentAbsenceDays"),
    ],
)
def test_honest_strong_columns_of_real_tables_stay(real_data, file, roles, strongest):
    table = file_table(real_data / file, **roles, id=None, sensitive=None)
    assert strongest in table.features
    assert set(table.left_out.values()) == {"a protected attribute: audited only"}


def test_protected_attributes_are_audited_and_are_no_features():
    n = np.arange(400)
    protected = {
        "Ethnic group": np.where(n % 2, "A", "B"),
        "Пол": np.where(n % 3, "ж", "м"),
        "Q7": np.where(n % 5, "F", "M"),
    }
    rows = COURSE.assign(**protected, **{"Gender studies quiz": COURSE["Logins"]})
    table = table_of(rows, sensitive=None)
    assert set(table.audits) == {*protected, "Gender"}
    assert set(table.features) == {"Grade", "Logins", "Support", "Gender studies quiz"}
    np.testing.assert_array_equal(table.groups, COURSE["Gender"])
    assert "Q7" in table_of(rows, keep=["Q7"]).features


def test_rows_without_a_group_and_a_gap_that_cannot_be_measured_are_explained(cli):
    COURSE.assign(Gender=COURSE["Gender"].where(COURSE["Gender"] == "Male")).to_csv("course.csv", index=False)
    said = cli("train", *file_arguments("course.csv"), "cv.folds=2")
    assert f"{(COURSE['Gender'] != 'Male').sum()} rows have no group" in said
    assert "No gap was measured: 'Gender' has no two groups" in said
    assert "No gap was measured" in cli("report", "--out", "report")


def test_a_model_at_chance_is_refused_and_a_clearly_worse_one_must_be_asked_for():
    first = model_of()
    with pytest.raises(UserError, match="not clearly better than chance"):
        api.register(train(noise(COURSE)), name="course", replace=True)
    Store().client.update_registered_model("course", "Ours, for the first years.")
    weaker = train(COURSE.drop(columns="Grade"))
    assert "clearly better" in api.register(weaker, name="course").stayed_because
    assert api.register(weaker, name="course", replace=True).version == first.version + 1
    assert Store().client.get_registered_model("course").description == "Ours, for the first years."


def test_a_prevalence_wins_between_runs_that_rank_alike():
    plain, corrected = train(), train(prevalence=0.2)
    assert api.register([*corrected, *plain], name="both").run == corrected[0]
    api.register(plain, name="course")
    assert api.register(corrected, name="course").stayed_because is None
    assert api.register(plain, name="course").run == corrected[0]


FULL = course(600, 600)
BIASED = {
    "mostly leavers": (FULL["Outcome"].where((FULL["Outcome"] == "dropout") | (FULL.index % 8 == 0)), {}),
    "early leavers": (
        FULL["Outcome"].where((FULL["Outcome"] == "dropout") & (FULL.index % 2 == 0)),
        {"blank_outcome": "stay"},
    ),
}


@pytest.mark.parametrize("case", BIASED)
def test_outcomes_that_are_no_random_sample_only_rank_until_a_prevalence_is_given(case, cli):
    outcomes, settings = BIASED[case]
    ranked = api.predict(model_of(FULL.assign(Outcome=outcomes), **settings), TERM)
    assert ranked["prediction"].isna().all()
    assert ranked.head(30).merge(TERM)["Grade"].mean() < 50
    assert "is the probability" not in " ".join(ranked.attrs["notes"])
    TERM.to_csv("term.csv", index=False)
    cli("predict", "models:/course@champion", "term.csv", "--out", "list.xlsx", "--top", 1)
    cli("report", "--out", "report")
    sheet = " ".join(cell.value for cell in openpyxl.load_workbook("list.xlsx")["Read me"]["A"])
    card = Store().client.get_model_version_by_alias("course", "champion").description
    assert all("only ranks" in text for text in (sheet, card, Path("report/index.html").read_text()))
    corrected = api.predict(model_of(FULL.assign(Outcome=outcomes), **settings, prevalence=0.33), TERM)
    assert (corrected["prediction"] == "dropout").mean() == pytest.approx(0.33, abs=0.08)


def test_a_change_is_judged_by_what_it_does_to_the_list():
    rows = course(3000, 2000).assign(Shoe=RANDOM.normal(40, 3, 3000).round())
    model, term = model_of(rows), TERM.assign(Shoe=RANDOM.normal(40, 3, 300).round())

    def notes(new, **options):
        said = api.predict(model, new, top=1, **options).attrs["notes"]
        return [note for note in said if not note.startswith(("Model:", "When tested", "It put"))]

    assert notes(term) == ["The score is the probability of 'dropout': it was calibrated on the known outcomes."]
    for harmless in (term.assign(Shoe=None), term.assign(Support="New"), term.assign(Shoe=term["Shoe"] + 4), term[:3]):
        assert notes(harmless) == notes(term)
    assert "Do not read it as a chance: Grade" in notes(term.assign(Grade=term["Grade"] - 10))[0]
    for grades, fault in (
        (None, "now blank"),
        (term["Grade"] / 5, "another scale"),
        (term["Grade"] * 2, "another scale"),
    ):
        with pytest.raises(UserError, match=rf"leans on 'Grade'.*{fault}.*accept=\['Grade'\]"):
            notes(term.assign(Grade=grades))
        assert "Do not read it as a chance" in notes(term.assign(Grade=grades), accept="Grade")[0]


def test_blanks_where_there_were_zeros_get_a_question():
    model = model_of(COURSE.assign(Grade=COURSE["Grade"].mask(COURSE["Grade"] < 45, 0)))
    term = TERM.assign(Grade=TERM["Grade"].mask(TERM["Grade"] < 45))
    with pytest.raises(UserError, match=r"blanks where the training rows had zeros.*blank=\{'Grade': '0'\}"):
        api.predict(model, term)
    expected = api.predict(model, term.fillna({"Grade": 0}), top=40)
    pd.testing.assert_frame_equal(
        api.predict(model, term, top=40, blank={"Grade": 0}).iloc[:, :4], expected.iloc[:, :4]
    )


def test_groups_under_other_names_are_refused():
    model = model_of(fairness="demographic_parity")
    with pytest.raises(UserError, match="no row is in any"):
        api.predict(model, TERM.assign(Gender=TERM["Gender"].str[0]))


def test_a_student_without_data_is_listed_but_not_judged():
    ranked = api.predict(model_of(), pd.concat([TERM[:3], pd.DataFrame({"StudentID": ["new"]})])).set_index("StudentID")
    assert list(ranked["prediction"].isna()) == list(ranked.index == "new")
    assert "No data" in ranked.loc["new", "reason_1"]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@posix_only
def test_predict_replaces_only_its_own_list_and_keeps_its_permissions(cli, ending):
    model_of()
    TERM[:5].to_csv("term.csv", index=False)
    out, save = Path(f"out.{ending}"), {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}[ending]
    predict = ("predict", "models:/course@champion", "term.csv", "--out", out)
    for users_table in (COURSE, api.predict("models:/course@champion", TERM[:5]).assign(Called="yes")):
        getattr(users_table, save)(out, index=False)
        before = out.read_bytes()
        assert "is not replaced" in cli(*predict, fails=True)
        assert out.read_bytes() == before
    out.unlink()
    cli(*predict)
    out.chmod(0o640)
    cli(*predict, "--top", 2)
    assert stat.S_IMODE(out.stat().st_mode) == 0o640


def test_report_replaces_only_its_own_files(cli):
    cli("train", *QUICK, "method=supervised")
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    assert "is not replaced" in cli("report", "--out", "site", fails=True)
    assert [(path.name, path.read_text()) for path in Path("site").iterdir()] == [("index.html", "mine")]

    cli("report", "--out", "report")
    manifest = Path("report/.fewlabel-report.json")
    assert "runs.csv" in json.loads(manifest.read_text())
    manifest.unlink()  # as version 0.1 left a report
    cli("report", "--out", "report")
    table = next(Path("report/tables").glob("*.tex"))
    table.write_text("edited for the paper")
    assert "edited since" in cli("report", "--out", "report", fails=True)
    assert table.read_text() == "edited for the paper"


def marks(n_rows, seed=0):
    random = np.random.default_rng(seed)
    ability = random.normal(size=n_rows)
    return pd.DataFrame(
        {
            "SID": [f"S{number}" for number in range(n_rows)],
            "Quiz": (62 + 14 * (ability + 0.5 * random.normal(size=n_rows))).clip(1, 100).round(1),
            "Posts": random.poisson(np.exp(0.8 * ability)),
            "Outcome": np.where(ability + 0.6 * random.normal(size=n_rows) < -0.7, "dropout", "stay"),
        }
    )


def trained_on_marks(rows):
    return api.train(rows, id="SID", target="Outcome", positive="dropout", folds=3)


def test_rows_without_an_id_do_not_count_as_several_students():
    weekly = marks(80).loc[np.repeat(range(80), 6)].reset_index(drop=True)
    weekly["Support"] = ["a rare diagnosis"] * 6 + ["none"] * 234 + ["tutor"] * 240
    weekly.loc[:5, "SID"] = None
    trained_on_marks(weekly)
    assert not any(b"rare diagnosis" in file.read_bytes() for file in Path("mlruns").rglob("*") if file.is_file())


def test_an_id_that_numbers_rows_does_not_hide_repeated_students():
    weekly = marks(80).loc[np.repeat(range(80), 6)].rename(columns={"SID": "Name"})
    with pytest.raises(UserError, match="say id=Name"):
        trained_on_marks(weekly.assign(SID=range(480)))


@pytest.mark.parametrize(("usual", "other"), [(0, 35), ("Enrolled", "Withdrawn")])
def test_a_column_in_which_only_leavers_differ_is_left_out(usual, other):
    rows = marks(300)
    rows["Late"] = np.where((rows["Outcome"] == "dropout") & (rows.index % 3 > 0), other, usual)
    assert "anything but the usual value" in " ".join(trained_on_marks(rows).notes)


def test_a_number_that_stands_for_no_mark_is_refused():
    model, new = api.register(trained_on_marks(marks(400)), name="marks"), marks(200, seed=1)
    assert len(api.predict(model, new)) == 200
    for value, share in [(0, 1), (60, 1), (100, 1), (0, 0.45), (-999, 0.2), (np.nan, 0.45)]:
        with pytest.raises(UserError, match="leans on 'Quiz'"):
            api.predict(model, new.assign(Quiz=new["Quiz"].mask(new.index < 200 * share, value)))


def test_a_list_that_was_written_in_is_not_replaced():
    model, new = api.register(trained_on_marks(marks(300)), name="marks"), marks(20, seed=1)
    for path in (Path("list.xlsx"), Path("list.csv")):
        api.predict(model, new, out=path)
    book = openpyxl.load_workbook("list.xlsx")
    book.worksheets[0]["E2"] = "phoned home"
    book.save("list.xlsx")
    with Path("list.csv").open("a") as file:
        file.write("phoned home\n")
    for path in (Path("list.xlsx"), Path("list.csv")):
        with pytest.raises(UserError, match="not replaced"):
            api.predict(model, new, out=path)


def test_a_few_positives_do_not_make_a_score_a_probability():
    rows = course(400, 400).assign(Outcome=lambda own: np.where(own["Grade"].rank() <= 8, "dropout", "completed"))
    [run] = api.train(rows.assign(Grade=rows["Grade"] + rows.index % 9), **ROLES, keep="Grade", folds=2)
    assert run.metrics["calibration_error"] < 0.05
    assert "not shown to be calibrated" in api.predict(run.tags["model.uri"], TERM).attrs["notes"][0]
