"""Files as people save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import course, file_table

from fewlabel.data.splits import Protocol, make_folds
from fewlabel.errors import UserError
from fewlabel.reading import limits

CLEAN = course().assign(Grade=lambda table: table["Grade"].mask(table.index % 17 == 5))
TEXT = CLEAN.to_csv(index=False)


def table_of(content, **settings):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    Path("course.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return file_table("course.csv", **settings)


def with_grades(text):
    return CLEAN.assign(Grade=CLEAN["Grade"].map(text, na_action="ignore"))


def shouted():
    loud = CLEAN.copy()
    for name in ("Gender", "Support", "Outcome"):
        loud.loc[::3, name] = " " + loud.loc[::3, name].str.upper() + "\u00a0"
    return loud.rename(columns=lambda name: f" {name.lower()} ")


VARIANTS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs in UTF-16": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "byte-order mark and CRLF": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "title": "Course report, autumn\n\nExported by the registry\n" + TEXT,
    "padded title": "Course report,,,,,\n,,,,,\n" + TEXT,
    "Excel's hint": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "empty rows": TEXT.replace("\n", "\n\n,,,,,\n"),
    "empty columns": TEXT.replace("\n", ",,\n"),
    "trimmed rows": TEXT.replace(",\n", "\n"),
    "repeated header": TEXT + TEXT.split("\n")[0],
    "row numbers": CLEAN.to_csv(),
    "summary rows": TEXT + "Overall average,,61.2,8,,\nPrinted on Monday\n",
    "Canvas": TEXT.replace("\n", "\n,,Manual Posting,,,\n    Points Possible,,100,,,\n", 1),
    "units": TEXT.replace("\n", "\n,,(points),[count],,\n", 1),
    "full stops": TEXT.replace("Tutor", "Tutor.", 5).replace("dropout", "dropout.", 2),
    "Canvas's excused": CLEAN.assign(Grade=CLEAN["Grade"].astype(object).fillna("EX")).to_csv(index=False),
    "trailing separators": TEXT.replace("\n", ",\n").replace(",\n", "\n", 1),
    "UTF-16 without a mark": TEXT.encode("utf-16-le"),
    "other units": TEXT.replace("\n", "\n,,Punkte,mal,,\n", 1),
    "columns in reverse": CLEAN.iloc[:, ::-1].to_csv(index=False),
    "dashes for units": TEXT.replace("\n", "\n,,-,-,,\n", 1),
    "dash": CLEAN.to_csv(index=False, na_rep="-"),
    "question mark": CLEAN.to_csv(index=False, na_rep="?"),
    "percentages": with_grades("{} %".format),
    "case and spaces": shouted(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_table_however_it_was_saved(variant):
    assert table_of(VARIANTS[variant]).fingerprint == table_of(TEXT).fingerprint


def test_spreadsheets_and_parquet():
    with pd.ExcelWriter("Μάθημα (1).xlsx") as book:
        pd.DataFrame({"Read me": ["Notes"]}).to_excel(book, sheet_name="About", index=False)
        CLEAN.to_excel(book, sheet_name="Marks", index=False, startrow=2, startcol=1)
    CLEAN.set_index("StudentID").to_parquet("course.parquet")
    assert (
        file_table("Μάθημα (1).xlsx").fingerprint
        == file_table("course.parquet").fingerprint
        == table_of(TEXT).fingerprint
    )


@pytest.mark.parametrize(
    ("name", "value", "encoding"),
    [("Βαθμός", "Καθηγητής", "cp1253"), ("Résultat", "Précepteur", "cp1252"), ("Βαθμός", "Tutor", "utf-8")],
)
def test_accented_and_greek_names(name, value, encoding):
    assert name in table_of(TEXT.replace("Grade", name).replace("Tutor", value).encode(encoding)).features


def test_a_class_is_not_taken_for_the_header():
    with pytest.raises(UserError, match="Choose from: StudentID, Gender"):
        table_of(TEXT, target="dropout", id=None, sensitive=None)


def test_what_is_understood():
    table = table_of(TEXT)
    np.testing.assert_array_equal(table.features["Grade"], CLEAN["Grade"])
    assert list(table.features) == ["Grade", "Logins", "Support"]
    assert set(table.features["Support"]) == {"none", "tutor", "mentor"}
    assert (table.y == -1).sum() == 180


def test_an_outcome_coded_minus_one_and_one_is_two_classes():
    table = table_of(CLEAN.assign(Outcome=CLEAN["Outcome"].map({"dropout": -1, "completed": 1})), positive="-1")
    assert table.schema.classes == ["-1", "1"]
    assert (table.y == table.schema.positive).sum() == (CLEAN["Outcome"] == "dropout").sum()


def test_an_ambiguous_number_follows_the_other_columns_or_is_asked_about():
    thousands = CLEAN.assign(Logins=[f"1,{n:03}" for n in CLEAN["Logins"]])
    assert table_of(thousands).features["Logins"][0] == 1000 + CLEAN["Logins"][0]
    alone = thousands.drop(columns="Grade")
    with pytest.raises(UserError, match=r"line 2, can be read in two ways.*dataset\.decimal"):
        table_of(alone)
    assert table_of(alone, decimal="comma").features["Logins"][0] == pytest.approx(1 + CLEAN["Logins"][0] / 1000)


def test_a_word_among_numbers_is_asked_about():
    absent = CLEAN.assign(Grade=CLEAN["Grade"].astype(object).fillna("absent"))
    with pytest.raises(UserError, match=r"'absent' in column 'Grade', line 7.*dataset\.missing"):
        table_of(absent)
    assert table_of(absent, missing=["absent"]).fingerprint == table_of(TEXT).fingerprint


def test_personal_columns_are_never_features():
    n = np.arange(300)
    personal = {
        "First name": np.array(["Ann", "Bo", "Cy", "Di"])[n % 4],
        "Tutor name": np.array(["Ms A", "Mr B", "Dr C"])[n % 3],
        "Contact": [f"s{i}@example.org" for i in n],
        "Owner": [f"Person {i}" for i in n],
        "Comments": np.array([f"Note {i}" for i in range(9)])[n % 9],
        "Phone": 6_900_000_000 + n * 977,
        "Registry number": n * 13,
        "Unnamed": n + 1,
        "Enrolled": pd.date_range("2024-01-01", periods=20).strftime("%d/%m/%Y")[n % 20],
    }
    kept = {"Course name": np.array(["Law", "Art"])[n % 2], "SectionID": np.array(["A", "B", "C"])[n % 3]}
    table = table_of(CLEAN.assign(**personal, **kept))
    assert set(table.left_out) == {*personal, "StudentID", "Gender"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "save it as CSV|not CSV"),
        (TEXT.replace("\n", "\n\0", 1), "Line 2 of course.csv has a NUL"),
        (TEXT.split("\n")[0], "no rows"),
        (TEXT.replace("Logins", "grade"), "two columns named 'grade'"),
        (TEXT.replace("Tutor,completed", "Tutor, weekly,completed", 1), "Line \\d+ of course.csv has more cells"),
        (TEXT + "1,Male,3,4,None,a,b,c\n", "Line 302"),
        (TEXT.replace("Tutor,\n", "Tutor, weekly,\n", 1), "has more cells"),
        (TEXT.replace("\n", '\n"', 1), "Line 2 of course.csv opens a quote"),
        (TEXT.replace(",Male", ',"Male', 1).replace("Female,", 'Female",', 9), "opens a quote"),
        (TEXT + '1,"Male,3,4,None,', "Line 302 of course.csv opens a quote"),
        ("<html><body><table><tr><td>StudentID</td></tr></table>", "is a web page.*xlsx"),
        (TEXT.replace("Outcome", "Result"), "Unknown column for dataset.target 'Outcome'"),
        (TEXT.replace("completed", ""), "only one class"),
        (TEXT.replace("dropout", "left"), "Choose from: completed, left"),
    ],
    ids=range(15),
)
def test_bad_files_get_a_message_that_names_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        table_of(content)


@pytest.mark.parametrize(("what", "limit"), [("rows", 100), ("columns", 3), ("categories", 2), ("classes", 1)])
def test_limits(monkeypatch, what, limit):
    monkeypatch.setitem(limits.LIMITS, what, limit)
    with pytest.raises(UserError, match=f"{what}; the limit is {limit}"):
        table_of(TEXT)


def test_several_sensitive_columns_intersect_and_small_groups_vanish():
    table = table_of(CLEAN.assign(Gender=["Rare"] * 3 + list(CLEAN["Gender"][3:])), sensitive=["Gender", "Support"])
    assert list(table.audits) == ["Gender", "Support", "Gender & Support"]
    assert set(table.audits["Gender"]) == {"Female", "Male", None}
    assert len(set(table.groups) - {None}) == 6
    assert "rare" not in repr(table.schema).lower()


def test_a_student_stays_on_one_side_of_each_split():
    table = table_of(pd.concat([CLEAN, CLEAN.assign(Outcome=None), CLEAN[:50]]))
    for fold in make_folds(table, Protocol(), 1.0, 0)[:-1]:
        assert not set(table.person[fold.train]) & set(table.person[fold.test])
        assert (table.y[fold.test] >= 0).all()


def test_few_labels_give_fewer_folds():
    few = CLEAN.assign(Outcome=CLEAN["Outcome"].where(CLEAN.groupby("Outcome").cumcount() < 4))
    assert len(make_folds(table_of(few), Protocol(), 1.0, 0)) == 4 + 1


def test_the_last_cohort_is_tested_and_lends_its_rows_without_labels():
    terms = np.array(["Spring 2025", "Fall 2024", "Spring 2024"])[np.arange(300) % 3]
    table = table_of(course(300, 300).assign(Term=terms), cohort="Term")
    fold, _ = make_folds(table, Protocol(), 1.0, 0)
    assert set(terms[fold.test]) == set(terms[fold.train][fold.y < 0]) == {"Spring 2025"}
    assert set(terms[fold.train][fold.y >= 0]) == {"Fall 2024", "Spring 2024"}
