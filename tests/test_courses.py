"""Course folders: reading them, features as of a day, the starter, and training."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROLES, course

from fewlabel import api
from fewlabel.courses import starter
from fewlabel.courses.folder import read_course
from fewlabel.courses.simulation import simulate_course
from fewlabel.errors import UserError

START = pd.Timestamp("2026-09-21")


def simulated(name="algebra", students=80, **settings):
    simulate_course(name, students, **settings)
    return Path(name)


def listed(folder, week=3, model="starter"):
    return api.predict(model, folder, week=week)


def rewrite(file, change, **options):
    change(pd.read_csv(file)).to_csv(file, index=False, **options)


def written(settings="", **tables):
    folder = Path("course")
    folder.mkdir(exist_ok=True)
    (folder / "course.yaml").write_text(f"start: 2026-09-21\n{settings}")
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize("seed", range(4))
def test_nothing_after_the_day_changes_the_list(seed):
    random, week = np.random.default_rng(seed), 2 + seed
    folder, day = simulated(seed=seed), str((START + pd.Timedelta(weeks=2 + seed)).date())
    if seed % 2:
        (folder / "roster.csv").unlink()
    before = listed(folder, week)

    def other_events(log):
        later = log[log["time"] >= day].sample(frac=0.5, random_state=seed)
        students = random.choice([*log["student"].unique(), "a newcomer"], len(later))
        return pd.concat([log[log["time"] < day], later.assign(student=students, activity="new")])

    def other_marks(grades):
        is_unmarked = pd.to_datetime(grades["submitted"]) + pd.Timedelta(days=7) >= day
        grades["score"] = grades["score"].mask(is_unmarked, random.integers(0, 100, len(grades)))
        return grades[(grades["submitted"] < day) | (random.random(len(grades)) < 0.5)]

    rewrite(folder / "log.csv", other_events)
    rewrite(folder / "grades.csv", other_marks)
    rewrite(folder / "outcomes.csv", lambda rows: rows.assign(outcome=random.permutation(rows["outcome"])))
    if not seed % 2:
        rewrite(folder / "roster.csv", lambda rows: rows.assign(left=rows["left"].where(rows["left"] < day)))
    pd.testing.assert_frame_equal(listed(folder, week), before)


def test_a_student_without_events_is_first_and_one_who_left_is_not_listed():
    folder = simulated()
    with (folder / "roster.csv").open("a") as roster:
        roster.write("ghost,male,\ngone,male,2026-09-25\n")
    ranked = listed(folder, week=5).set_index("student")
    assert ranked.loc["ghost", "rank"] <= 3
    assert ranked.loc["ghost", "reason_1"].startswith("Not seen yet")
    assert "gone" not in ranked.index
    assert ranked["prediction"].isna().all()


def test_the_week_is_the_last_whole_one_and_a_later_one_is_refused():
    folder = simulated()
    rewrite(folder / "log.csv", lambda log: log[log["time"] < "2026-10-15"])
    assert listed(folder, None).attrs["week"] == 3
    with pytest.raises(UserError, match="not week 4"):
        listed(folder, 4)


@pytest.mark.parametrize(
    "form", ["%d/%m/%y, %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M:%S", "%d %B, %H:%M", "%Y-%m-%d %H:%M:%S EDT"]
)
def test_dates_in_any_form_give_the_same_list(form):
    before = listed(folder := simulated())
    rewrite(folder / "log.csv", lambda log: log.assign(time=pd.to_datetime(log["time"]).dt.strftime(form)), sep=";")
    pd.testing.assert_frame_equal(listed(folder), before)


def test_dates_as_numbers_are_read():
    log = "student,time\na,46286.5\nb,1790121600\n"  # a spreadsheet's 21 September, and Unix's 23rd
    assert sorted(read_course(written(log=log)).activity["day"]) == [0, 2]


def test_dates_that_could_be_either_get_a_question():
    log = "student,time\na,10/11/26\nb,11/10/26\nb,10/10/26\n"
    with pytest.raises(UserError, match="dates: day-first"):
        read_course(written(log=log))
    assert sorted(read_course(written("dates: day-first")).activity["day"]) == [19, 20, 50]


def test_a_log_that_is_large_or_parquet_or_in_parts_gives_the_same_list():
    before = listed(folder := simulated(students=400))
    assert (folder / "log.csv").stat().st_size > 10**6  # so it is streamed
    log = pd.read_csv(folder / "log.csv", parse_dates=["time"])
    (folder / "log.csv").unlink()
    log[::2].to_parquet(folder / "log-1.parquet")
    log[1::2].to_csv(folder / "log-2.csv", index=False)
    pd.testing.assert_frame_equal(listed(folder), before)


MOODLE_LOG = """Hora,Nombre completo del usuario,Contexto del evento,Descripción,Origen
"28/09/26, 10:00",Student One,Quiz,The user with id '1' viewed the course with id '9'.,web
"27/09/26, 10:00",Same Name,Quiz,The user with id '2' viewed the course with id '9'.,web
"26/09/26, 10:00",Same Name,Quiz,The user with id '3' viewed the course with id '9'.,web
"25/09/26, 10:00",Same Name,Page,The user with id '3' viewed the course with id '9'.,web
"24/09/26, 10:00",The Teacher,Quiz,The user with id '4' has graded the submission '5' for the user with id '1'.,web
"24/09/26, 09:00",The Marker,Quiz,The user with id '6' updated the grade with id '5' for the user with id '1'.,web
"23/09/26, 10:00",Student One,Quiz,The user with id '1' viewed the course with id '9'.,restore
"22/09/26, 10:00",Student One,Quiz,The user with id '1' viewed the course with id '9'.,web
"""


def test_moodles_log_has_namesakes_apart_and_no_staff():
    course = read_course(folder := written(log=MOODLE_LOG))
    events = course.activity.groupby("student")["events"].sum().rename(course.students["student"])
    assert set(listed(folder, 1)["student"]) == {"Student One", "Same Name (id 2)", "Same Name (id 3)"}
    assert events[["Student One", "Same Name (id 2)", "Same Name (id 3)"]].tolist() == [2, 1, 2]
    with pytest.raises(UserError, match="Same Name"):
        read_course(written(roster="student\nStudent One\nSame Name\n"))
    assert set(listed(written(roster="id,name\n1,Student One\n2,Same Name\n3,Same Name\n"), 1)["student"]) == set("123")


GRADEBOOKS = {
    "moodle": "First name,Surname,ID number,Assignment: Essay (Real),Course total (Real),"
    "Last downloaded from this course\nStudent,One,71,80.00,80.00,1790000000\nStudent,Two,72,-,-,1790000000\n",
    "canvas": "Student,ID,SIS User ID,Section,Essay (123),Current Score\n    Points Possible,,,,100,(read only)\n"
    '"One, Student",71,x1,A,80,80\n"Two, Student",72,x2,A,,\n',
}


@pytest.mark.parametrize(("lms", "heading"), [("moodle", "Assignment: Essay (Real)"), ("canvas", "Essay (123)")])
def test_a_gradebook_counts_from_its_due_dates_and_without_totals(lms, heading):
    log = "student,time\nStudent One,2026-09-22\nStudent Two,2026-10-20\n"
    course = read_course(written(f"due: {{'{heading}': 2026-09-25}}", log=log, grades=GRADEBOOKS[lms]))
    assert len(course.students) == 2
    assert course.work.query("is_in")[["student", "score", "marked"]].to_numpy().tolist() == [[0, 80, 11]]


def alike(settings="", **tables):
    """Twelve students, A to L, who each come every day for four weeks."""
    days = pd.date_range(START, periods=28).strftime("%Y-%m-%d")
    log = "student,time\n" + "".join(f"{name},{day}\n" for name in "ABCDEFGHIJKL" for day in days)
    return written(settings, log=log, **tables)


@pytest.mark.parametrize("roster", [{}, {"roster": "student\n" + "\n".join("ABCDEFGHIJKL")}])
def test_marks_under_an_unknown_heading_are_not_taken_for_a_gradebook(roster):
    lines = [f"{name},Quiz {n},{50 + n},2026-09-2{n}\n" for name in "ABCDEFGHIJKL" for n in (2, 3)]
    grades = "student,Task,score,submitted\n" + "".join(lines)
    with pytest.raises(UserError, match="has no column 'assessment'"):
        read_course(alike(grades=grades, **roster))
    work = read_course(alike("columns: {assessment: Task}", grades=grades, **roster)).work
    assert work.groupby("assessment")["score"].mean().to_dict() == {"Quiz 2": 52, "Quiz 3": 53}


def test_a_mark_for_no_assessment_is_refused():
    with pytest.raises(UserError, match="line 3 has a score, but no assessment"):
        read_course(alike(grades="student,assessment,score\nA,Quiz,50\nB,,60\nC,Quiz,70\n"))


@pytest.mark.parametrize("rule", ["```", "***", "======"])
def test_a_rule_under_the_roster_is_no_student(rule):
    roster = "student,tutor\n" + "".join(f"{name},T\n" for name in "ABCDEFGHIJKL") + f"{rule}\n"
    assert list(read_course(alike(roster=roster)).students["student"]) == list("ABCDEFGHIJKL")


def test_work_that_is_not_due_from_a_student_is_not_missed():
    grades = "student,assessment,score,submitted,due\nA,Q,,,2026-10-30\nB,Q,N/A,,2026-10-02\n"
    ranked = listed(alike(grades=grades + "".join(f"{name},Q,70,2026-10-01,2026-10-02\n" for name in "DEFGHIJKL")))
    assert ranked.loc[ranked["reason_1"] != "Nothing stands out", "student"].tolist() == ["C"]


def test_handing_in_what_most_skipped_is_no_risk_and_counts_once_marked():
    grades = "student,Q,Geladen\n" + "".join(
        f"{n},{'complete' if n in 'ABC' else '-'},1793000000\n" for n in "ABCDEFGHIJKL"
    )
    folder = alike("due: {Q: 2026-10-10}", grades=grades)
    assert listed(folder, 3)["score"].nunique() == 1
    assert set(listed(folder, 4)["student"][-3:]) == set("ABC")
    assert set(read_course(folder).work["assessment"]) <= {"", "Q"}


def test_an_assessment_is_one_however_it_is_spaced():
    grades = "student,assessment,score\nA,Quiz 1,5\nB,quiz\u00a01,6\n"
    assert read_course(alike(grades=grades)).work["assessment"].tolist() == ["Quiz 1", "Quiz 1"]


def test_staff_on_the_roster_are_not_listed():
    roster = "student,role\nA,Teacher\n" + "".join(f"{name},Student\n" for name in "BCDEFGHIJKL")
    assert set(listed(alike("staff: [B]", roster=roster))["student"]) == set("CDEFGHIJKL")
    with pytest.raises(UserError, match="Teech"):
        listed(alike("staff: [Teech]"))


def test_a_visit_long_after_the_end_does_not_set_the_week():
    with ((folder := alike()) / "log.csv").open("a") as log:
        log.write("A,2026-12-20\nA,2027-01-01\n")
    assert listed(folder, None).attrs["week"] == 4
    with pytest.raises(UserError, match=r"ends on day 28 .* not week 5"):
        listed(folder, 5)


def test_a_holiday_does_not_end_the_log():
    with ((folder := alike()) / "log.csv").open("a") as log:
        log.writelines(f"{name},2026-11-09\n" for name in "ABCDEF")
    assert len(listed(folder, 6)) == 12


def test_letter_grades_are_refused_with_the_way_out():
    with pytest.raises(UserError, match=r"'B' .* Give marks as numbers"):
        read_course(alike(grades="student,assessment,score\nA,Essay,B\nB,Essay,70\n"))


def test_two_years_train_on_the_first_and_store_no_student(cli):
    years = [simulated("old", 120, seed=1, start="2025-09-22"), simulated("new", 120, seed=2)]
    said = cli("train", "dataset=course", "dataset.path=[new,old]", "dataset.positive=dropout", "dataset.week=[2,6]")
    assert "2026-09-21" in said
    cli("register", "--name", "algebra")
    cli("report", "--out", "report")
    assert "How early a prediction works, by week" in Path("report/index.html").read_text(encoding="utf-8")
    stored = b"".join(
        file.read_bytes() for top in ("mlruns", "report") for file in Path(top).rglob("*.*") if file.is_file()
    )
    ids = pd.concat(pd.read_csv(year / "roster.csv") for year in years)["student"]
    assert [one for one in ids if one.encode() in stored] == []
    assert listed("new", model="models:/algebra@champion")["prediction"].notna().all()


def test_only_withdrawals_rank_as_well_as_the_starter():
    folder = simulated(students=300)
    truth = pd.read_csv(folder / "outcomes.csv")
    left = pd.read_csv(folder / "roster.csv")["left"].notna()
    truth[left].to_csv(folder / "outcomes.csv", index=False)
    model = api.register(api.train(folder, positive="dropout", week=[2, 4], folds=3), name="early")
    ranked = listed(folder, model=model)
    assert ranked["prediction"].isna().all()
    assert ranked.merge(listed(folder), on="student")[["rank_x", "rank_y"]].corr().iloc[0, 1] > 0.97


def test_the_real_moodle_export_is_read_unedited(real_data):
    (folder := Path("dublin")).mkdir()
    (folder / "course.yaml").write_text("start: 2018-01-22")
    shutil.copy(real_data / "moodle_dublin/Course_Activity_Obfuscated.csv", folder / "log.csv")
    shutil.copy(real_data / "moodle_dublin/Course_Grades_Obfuscated.csv", folder / "grades.csv")
    ranked, grades = listed(folder, 8), pd.read_csv(folder / "grades.csv", dtype={"StudentId": str})
    assert len(ranked) == 113
    assert ranked["student"][:20].isin(grades.query("Overall < 40")["StudentId"]).mean() > 0.6  # a third of all


@pytest.mark.parametrize("option", ["method=co_training", "fairness=equalized_odds", "generator=resample"])
def test_oulad_by_week_runs_under_other_options(real_data, option, cli):
    course = ("dataset=oulad_weekly", "dataset.module=AAA", "dataset.presentation=all", "dataset.week=4")
    assert "2014" in cli("train", *course, "generator=none", "method=supervised", option)


def test_the_script_reproduces_the_starter(real_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    from benchmarks.fit_starter import fitted, oulad

    assert fitted(oulad()) == pytest.approx(starter.shipped(), abs=0.002)


def test_a_name_is_for_the_course_just_trained_though_a_table_came_before(cli):
    api.train(course(), **ROLES, folds=2)
    api.train(simulated(students=150), positive="dropout", week=6, folds=2)
    assert "models:/algebra@champion is now version 1: course" in cli("register", "--name", "algebra")
