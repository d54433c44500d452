"""A column's kind and unit are settled at training, and any file is read to them."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROLES, course, file_arguments, file_table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewlabel import api
from fewlabel.data.cohorts import read_cohorts
from fewlabel.errors import UserError
from fewlabel.reading.columns import CellReader, Hints
from fewlabel.reading.headings import match_names

COURSE = course()
N = np.arange(300)


def table_of(rows, **settings):
    rows.to_csv("course.csv", index=False)
    return file_table("course.csv", **settings)


def read(trained, new, **hints):
    column = CellReader(pd.DataFrame({"x": trained.split(";")}), Hints(), "point").learn_number("x")
    return list(CellReader(pd.DataFrame({"x": new.split(";")}), Hints(**hints)).read(column))


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        ("30%;95%", "85%;0.85;1.00;0;57 %;%62", [85, 85, 100, 0, 57, 62]),
        ("30%;95%", "85;2;13/20", [85, 2, 65]),
        ("0%;100%", "0.57", [57]),
        ("30%;95%;0.5", "0,57", [57]),
        ("0.3;0.95", "62%;1%;0,5;13/20", [0.62, 0.01, 0.5, 0.65]),
        ("0;95.5", "85%;67/100;８５", [85, 67, 85]),
        ("300;2500", "1.461;881;2.900", [1461, 881, 2900]),
        ("0;2500", "1,461;1 170;1'970", [1461, 1170, 1970]),
        ("1.25;3.75", "1.461", [1.461]),
        ("1.25;3.75", "1,461", [1.461]),
        ("0.5;2500", "1.461;2.5", [1.461, 2.5]),
        ("1;2", "1.234,5;1,234.5;1,23,456;€5;−3;1e3", [1234.5, 1234.5, 123456, 5, -3, 1000]),
        ("3/20;18/20", "13/20;26 / 40;65%;13;12,5 out of 20", [13, 13, 13, 13, 12.5]),
        ("0;100", "13.00 (65.00 %);B (88.00);41 pts;(1,234.00);٤٢", [13, 88, 41, -1234, 42]),
        ("0:20:00;20:00:00", "13h36;PT40M34S", [48960, 2434]),
        ("3/20;45/50", "13/20;67/100", [65, 67]),
        (
            "0:20:00;2:00:00",
            "1:07:51;12 mins 30 secs;1 hour 5 mins;1 day, 1:00:00;46:38",
            [4071, 750, 3900, 90000, 2798],
        ),
        ("0:20:00;2:00:00", "12 Minuten 30 Sekunden;1,5 h;1h07m", [750, 5400, 4020]),
        ("0:20:00;2:00:00", "0.03125", [2700]),
        ("5:10;20:30", "12:30;12:30:00", [750, 750]),
        ("20;120", "1:07:30", [67.5]),
    ],
)
def test_a_cell_is_read_to_the_training_unit_alone_or_among_others(trained, new, expected):
    assert read(trained, new) == expected
    if trained != "0.5;2500":  # there only its neighbour shows the decimal mark
        assert [read(trained, cell)[0] for cell in new.split(";")] == expected


@pytest.mark.parametrize(
    ("trained", "new", "hints", "expected"),
    [
        ("0.5;2500", "1.461", {"decimal": "comma"}, [1461]),
        ("10;50", "1.461", {"decimal": "point"}, [1.461]),
        ("300;2500", "1.461;980.5", {"decimal": "point"}, [1.461, 980.5]),
        ("0%;100%", "1", {"units": {"x": "fraction"}}, [100]),
        ("30%;95%", "85;1", {"units": {"x": "percent"}}, [85, 1]),
        ("0;100", "13/20", {"units": {"x": "percent"}}, [65]),
        ("0;20", "65%", {"units": {"x": "percent"}}, [65]),
        ("0:00:00;2:00:00", "0:46", {"units": {"x": "hours"}}, [2760]),
    ],
)
def test_a_doubt_is_refused_until_an_option_settles_it(trained, new, hints, expected):
    with pytest.raises(UserError, match=rf"in column 'x', row \d.*dataset\.{next(iter(hints))}"):
        read(trained, new)
    assert read(trained, new, **hints) == expected


def test_training_asks_about_a_point_that_may_group_thousands():
    clicks = COURSE.drop(columns="Grade").assign(Logins=[f"{n * 9 + 300:,}".replace(",", ".") for n in N])
    clicks.to_csv("course.csv", index=False, sep=";")
    with pytest.raises(UserError, match="two ways"):
        file_table("course.csv")
    assert file_table("course.csv", decimal="comma").features["Logins"].max() == 2991


def rich_course(rows, labelled, seed):
    table = course(rows, labelled, seed)
    extra = {"Clicks": table["Logins"] * 130 + 400, "Seconds": table["Logins"] * 311 + 600, "Paid": table.index % 3 > 0}
    return table.assign(Share=(table["Grade"] / 110).round(2), **extra)


def saved(table, locale, percent):
    """As a spreadsheet of that locale would save it."""
    thousands, decimal, separator, true, false = locale
    marks = str.maketrans({",": thousands, ".": decimal})
    table.assign(
        Grade=[str(value).translate(marks) for value in table["Grade"]],
        Clicks=[f"{value:,}".translate(marks) for value in table["Clicks"]],
        Share=[
            f"{value:.0%}" if as_percent else str(value).translate(marks)
            for value, as_percent in zip(table["Share"], percent)
        ],
        Seconds=[str(datetime.timedelta(seconds=value)) for value in table["Seconds"].tolist()],
        Paid=table["Paid"].map({True: true, False: false}),
    ).to_csv("saved.csv", sep=separator, index=False)
    return "saved.csv"


LOCALES = [
    ("", ".", ",", "True", "False"),
    (",", ".", ",", "TRUE", "FALSE"),
    (".", ",", ";", "WAHR", "FALSCH"),
    ("\u202f", ",", ";", "VRAI", "FAUX"),
    ("’", ".", "\t", "1", "0"),
]


@pytest.mark.parametrize("trained_as_percent", [True, False])
def test_a_rows_score_depends_neither_on_the_other_rows_nor_on_the_locale(trained_as_percent):
    file = saved(rich_course(300, 200, 0), LOCALES[2 * trained_as_percent], [trained_as_percent] * 300)
    model, term = api.register(api.train(file, **ROLES, folds=2), name="course"), rich_course(30, 0, 1)
    expected = api.predict(model, saved(term, LOCALES[0], [trained_as_percent] * 30)).set_index("StudentID")["score"]

    @settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(st.tuples(st.integers(0, 29), st.booleans()), min_size=1, max_size=6, unique_by=lambda row: row[0]),
        st.sampled_from(LOCALES),
    )
    def check(rows, locale):
        positions, percent = zip(*rows)
        scores = api.predict(model, saved(term.iloc[list(positions)], locale, percent)).set_index("StudentID")["score"]
        assert len(scores) == len(rows)
        np.testing.assert_allclose(scores, expected[scores.index], atol=1e-12)

    check()


@pytest.mark.parametrize("rows", [13, 300])
def test_ordinary_columns_are_used_and_ids_are_not(rows):
    n, random = np.arange(rows), np.random.default_rng(0)
    numbers = {
        "Engagement index": random.permutation(rows) * 3,
        "clicks_num": random.choice(5000, rows, replace=False),
        "Seconds online": random.integers(100_000, 999_999, rows),
        "Lines of code": random.integers(100, 9000, rows),
        "Essay": [f"{mark}/20" for mark in random.integers(21, size=rows)],
        "Watched": [f"{i} mins {i % 60} secs" for i in n + 1],
    }
    categories = {
        "COURSE ID": 4100 + 7 * (n % 3),
        "Intake": np.array(["09/23", "01/24"])[n % 2],
        "Room": np.array(["001", "020"])[n % 2],
        "programme": np.array(["38.04.02", "09.03.01", "01.03.02"])[n % 3],
        "State name": [f"State {chr(65 + i % 26)}{chr(65 + i // 26)}" for i in n % (rows // 5)],
    }
    ids = {
        "ID": random.integers(5_000_000, 5_999_999, rows),
        "SIS Login ID": random.integers(100, 999_999, rows),
        "Phone": random.integers(6 * 10**8, 7 * 10**8, rows),
        "Zuletzt geladen": 1_717_000_000 + n % 2,
        "Enrolled": 20240901 + n % 9,
        "Kennung": random.integers(10**7, 10**8, rows),
        "Last downloaded from this course": 1_790_000_000 + n % 2,
    }
    table = table_of(course(rows, rows).assign(**numbers, **categories, **ids))
    kinds = {column.name: column.kind for column in table.schema.columns}
    assert {name: kinds.get(name) for name in numbers} == dict.fromkeys(numbers, "number")
    assert {name: kinds.get(name) for name in categories} == dict.fromkeys(categories, "category")
    assert set(table.left_out) == {*ids, "StudentID", "Gender"}
    assert "Kennung" in file_table("course.csv", keep=["Kennung"]).features


def test_a_column_that_is_typed_as_durations():
    COURSE.assign(Time=pd.to_timedelta(N * 400 + 7, unit="s")).to_parquet("course.parquet")
    np.testing.assert_array_equal(file_table("course.parquet").features["Time"], N * 400 + 7)


def test_columns_match_across_terms_only_where_that_is_certain():
    assert match_names(["Quiz 1 (1201)", "StudentID"], ["student_id", "Quiz 1 (3407)"]) == {
        "Quiz 1 (1201)": "Quiz 1 (3407)",
        "StudentID": "student_id",
    }
    assert match_names(["Quiz (1201)"], ["Quiz (3407)", "Quiz (3408)"]) == {}
    assert match_names(["Mark (2023)", "Mark (2024)"], ["Mark (2024)", "Mark (2025)"]) == {"Mark (2024)": "Mark (2024)"}
    assert match_names(["Quiz (20)"], ["Quiz (100)"]) == {}


def test_predict_names_the_option_that_settles_each_doubt(cli):
    COURSE.to_csv("course.csv", index=False)
    cli("train", *file_arguments("course.csv"), "cv.folds=2")
    cli("register", "--name", "course")
    predict = ("predict", "models:/course@champion", "term.csv", "--out", "list.csv")
    term = COURSE[:9].assign(Grade=[*COURSE["Grade"][:8], None], StudentID=[*"ABCDEFG", "É", None])
    term.to_csv("term.csv", index=False)
    cli(*predict)
    expected = Path("list.csv").read_bytes()
    assert expected.startswith(b"\xef\xbb\xbf")
    assert b"(no id, line 10)" in expected
    changed = term.assign(Grade=term["Grade"].astype(object).fillna("ill")).rename(
        columns={"Grade": "Mark", "StudentID": "Nr"}
    )
    Path("term.csv").write_bytes(changed.to_csv(index=False).encode("cp850") + b"Average,,60,8,,\n")
    options = ["--encoding", "cp850", "--rename", "StudentID=Nr"]
    assert "--rename 'NEW NAME=Grade'" in cli(*predict, *options, fails=True)
    assert "--missing ill" in cli(*predict, *options, "--rename", "Mark=Grade", fails=True)
    assert "Skipped 1 row (a summary): line 11." in cli(
        *predict, *options, "--rename", "Mark=Grade", "--missing", "ill"
    )
    assert Path("list.csv").read_bytes() == expected


@pytest.mark.parametrize("dropped", ["[Q1],[Q2]", "[[Q1],[Q2]]", "[Q1,Q2]"])
def test_names_in_brackets_can_be_dropped(cli, dropped):
    COURSE.assign(**{"[Q1]": N % 7, "[Q2]": N % 5}).to_csv("course.csv", index=False)
    said = cli("train", *file_arguments("course.csv", drop=dropped), "cv.folds=2", "tracking.models=false")
    assert said.count("(dataset.drop)") == 2


def outcomes_of(values, **settings):
    table = table_of(COURSE.assign(Outcome=np.resize(values.split(","), 300)), **settings)
    return table.schema.classes, table.schema.classes[table.schema.positive], int((table.y < 0).sum())


def test_spellings_of_one_outcome_are_one_class_and_unknown_is_none():
    assert outcomes_of("Yes,Y,No,N", positive="Y") == (["No", "Yes"], "Yes", 0)
    assert outcomes_of("dropout,stay,Unknown,TBD") == (["dropout", "stay"], "dropout", 150)
    assert outcomes_of("dropout,drop out,stay")[0] == ["drop out", "stay"]
    assert len(outcomes_of("Sí,Si,No", positive="Si")[0]) == 2
    assert len(outcomes_of("A,A+,A-,F", positive="F")[0]) == 4
    assert len(outcomes_of("complete,incomplete,Pass,Pass with merit", positive="Pass")[0]) == 4


@pytest.mark.parametrize(
    ("values", "answer", "n_classes"),
    [
        ("P,Pass,dropout", "P=Pass", 2),
        ("D,stay,dropout", "D=D", 3),
        ("dropuot,stay,dropout", "dropuot=dropout", 2),
        ("-1,0,1", "-1=", 2),
    ],
)
def test_outcomes_that_may_be_one_are_asked_about(values, answer, n_classes):
    positive = values.split(",")[-1]
    with pytest.raises(UserError, match=r"\? If so, say dataset\.outcomes"):
        outcomes_of(values, positive=positive)
    assert len(outcomes_of(values, positive=positive, outcomes=[answer])[0]) == n_classes


@pytest.mark.parametrize(
    "order",
    [
        "2023/24 Autumn;2023/24 Spring;2024/25 Autumn",
        "Autumn 23-24;Winter 23-24;Summer 23-24",
        "Spring 23;Fall 23;Spring 24",
        "FA23;SP24;SU24;FA24",
        "F23;S24",
        "Fall 99;Fall 00",
        "Dec 2023;May 2024;September 2024",
        "Frühling 2023;Herbst 2023;Frühling 2024",
        "WS 2023/24;SS 2024;WS 2024/25",
        "Otoño 2023;Primavera 2024",
        "2011-09;2011-12;2012-01",
        "09/2023;01/2024;11/2024",
        "2023-09-01;2024-01-15;2024-09-01",
        "Semester 2 2023;Semester 1 2024;Semester 2 2024",
        "2013B;2013J;2014B",
        "2022/23;2023/24",
        "Cohort 2;Cohort 10",
        "202390;202410",
    ],
)
def test_cohorts_whose_order_is_certain(order):
    names = order.split(";")
    for given_order in (names, names[::-1]):
        assert read_cohorts(pd.Series(given_order, name="Term"), ())[1] == names


@pytest.mark.parametrize(
    "order",
    [
        "Autumn;Spring",
        "Winter 2024;Fall 2024",
        "Autumn 2024;Spring 2024",
        "2024S;2024F",
        "Kevät 2024;Syksy 2024",
        "01/09/2024;03/02/2024",
        "2/23;1/24",
        "0923;0124",
        "AY2024 Fall;AY2024 Spring",
        "2024;Fall 2024",
    ],
)
def test_cohorts_whose_order_is_in_doubt(order):
    cells = pd.Series(order.split(";")[::-1], name="Term")
    with pytest.raises(UserError, match=r"dataset\.cohort_order=\["):
        read_cohorts(cells, ())
    assert list(read_cohorts(cells, tuple(order.split(";")))[0]) == [1, 0]


def test_the_tested_cohort_is_named(cli):
    rows = course(300, 300).assign(Term=np.where(N < 100, "2023/24 Spring", "2023/24 Autumn"))
    rows.to_csv("course.csv", index=False)
    said = cli("train", *file_arguments("course.csv", cohort="Term"), "tracking.models=false")
    positives = (rows["Outcome"][:100] == "dropout").sum()
    assert f"Testing on 2023/24 Spring: 100 rows with an outcome, {positives} of them 'dropout'." in said
