"""No student is lost or invented, and a file is read as it looks."""

import datetime
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from helpers import course, file_table
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from fewlabel.errors import UserError
from fewlabel.reading.files import read_table

COURSE = course(40, 40).assign(StudentID=lambda table: "S" + table["StudentID"])
TEXT = COURSE.to_csv(index=False)
MEANS = f"{COURSE['Grade'].mean():.2f},{COURSE['Logins'].mean():.2f}"
NAMED = "Name,Grade,Logins\n" + "".join(f"Pupil {chr(65 + n)},{50 + n},{n}\n" for n in range(12))


def read(content, id_column="StudentID", **options):
    Path("file.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path("file.csv"), ["Grade", "Logins"], id_column, **options)


STUDENTS = ["AB 3,,,,,", "S9,,,,,", "guest,,,,,", ",Male,50,3,Average,", "Max,Male,50,3,Tutor,", 'S8,Male,5,1,"a,\nb",']
OTHERS = {
    "Average,,60.0,12,,": "a summary",
    "Min,,8.9,0,,": "a summary",
    "Std. Dev.,,3,1,,": "a summary",
    "Tutor Total,,600,120,,": "a summary",
    ",Mittelwert,60,8,,": "a summary",
    "Overall average,-,61.2,8,-,-": "a summary",
    "Printed on Monday": "a note",
    "* Marks are provisional.": "a note",
    '"Student, Test",,0,0,,': "Canvas's test student",
    TEXT.splitlines()[0]: "the headings again",
}


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from([*STUDENTS, *OTHERS, ""]), st.integers(0, 40)), max_size=6), st.booleans())
def test_rows_in_equal_rows_out_plus_rows_named_as_skipped(extras, has_title):
    header, *rows = TEXT.splitlines()
    for row, position in extras:
        rows.insert(position, row)
    raw = read("Marks, autumn\n" * has_title + "\n".join([header, *rows, "S0,Male,1,1,None,"]))
    lines = 2 + has_title + np.cumsum([0, *(1 + row.count("\n") for row in rows)])
    expected = {line: OTHERS.get(row, "empty") for line, row in zip(lines, rows) if row in OTHERS or not row}
    assert raw.skipped == expected | ({1: "above the headings"} if has_title else {})
    assert list(raw.rows.index) == [line for line in lines if line not in expected]
    assert all(str(line) in " ".join(raw.notes()) for line in expected)


@pytest.mark.parametrize("label", ["", "Átlag"])
def test_a_summary_with_no_known_label_is_told_by_its_numbers(label):
    assert read(f"{TEXT}{label},,{MEANS},,").skipped == {42: "a summary"}
    assert read(f"{TEXT}{label},,31.5,2,,").skipped == {}


@pytest.mark.parametrize(
    ("row", "is_student"),
    [
        ("Max,55,3", True),
        ("Max,61,11", False),
        ("Maria de la Cruz,,", True),
        ("Sok Mean,55,3", True),
        ("Bob Total,55,3", True),
        ("Total,666,66", False),
    ],
)
@pytest.mark.parametrize("id_column", ["Name", None])
def test_a_list_of_names_keeps_its_people(row, is_student, id_column):
    assert len(read(NAMED + row, id_column).rows) == 12 + is_student


SMALL = "StudentID,Grade,Logins\nS1,40,500\nS2,60,700\nS3,80,1200\n"


@pytest.mark.parametrize(
    "row",
    [
        "Standardabweichung,20,360.6",
        "Anzahl,3,3",
        "Máximo,80,1200",
        "最高,80,1200",
        "Pass mark,50,",
        "3 rows,,",
        "Group A,Group A,Group A",
    ],
)
def test_closing_rows_in_any_language_are_skipped(row):
    assert list(read(f"{SMALL}Mittelwert,60,800\n{row}").skipped) == [5, 6]


@pytest.mark.parametrize("rows", ["min,33,410\nS4,5,6", "Li Na,,", "S4 (late enrolment),,", "guest,33,410", ",33,410"])
def test_students_whose_rows_look_odd_are_kept(rows):
    assert read(SMALL + rows).skipped == {}


def test_a_category_called_average_is_no_summary():
    assert read("Effort,Grade,Logins\n" + "Good,1,2\nAverage,3,4\n" * 4, None).skipped == {}
    assert read("StudentID,Effort,Grade\n" + "".join(f"{n},Good,3\n" for n in range(9)) + "9,Average,3").skipped == {}


NAMES = {
    "cp1250": "Łukasz Wiśniewski, Małgorzata Dąbrowska, Paweł Zając, Anna Król",
    "cp1251": "Иван Петров, Мария Смирнова, Ольга Попова",
    "cp1252": "José Núñez, María Peña, Ángel Muñoz, Inés García",
    "cp1253": "Γιώργος Παπαδόπουλος, Μαρία Γεωργίου",
    "cp1254": "Ayşe Yılmaz, Çağrı Öztürk, İbrahim Doğan",
    "cp1255": "דוד כהן, שרה לוי, יוסף מזרחי",
    "cp1256": "محمد علي, فاطمة حسن, خالد يوسف",
    "gbk": "王伟, 李娜, 张敏, 刘洋, 陈静, 杨磊, 赵丽, 周杰",
    "cp932": "佐藤さくら, 鈴木太郎, 高橋花子",
    "cp949": "김민준, 이서연, 박지훈, 최수빈",
}


@pytest.mark.parametrize("encoding", NAMES)
def test_windows_code_pages(encoding):
    ids = [f"{name} {n}" for n, name in enumerate(np.resize(NAMES[encoding].split(", "), 40))]
    raw = read(COURSE.assign(StudentID=ids).to_csv(index=False, sep=";").encode(encoding))
    assert list(raw.rows["StudentID"]) == ids
    assert raw.notes() == [f"The file was read as {raw.encoding}."]


def test_the_encoding_can_be_named_and_is_named_in_errors():
    text = TEXT.replace("Tutor", "Müller")
    assert "Müller" in set(read(text.encode("cp850"), encoding="cp850").rows["Support"])
    assert read(TEXT * 200 + "é,Male,1,1,None,").encoding is None
    with pytest.raises(UserError, match="Unknown encoding 'latin-99'"):
        read(TEXT, encoding="latin-99")
    Path("file.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(UserError, match=r"Unknown column.*read as Windows-125.; dataset\.encoding"):
        file_table("file.csv", target="Result")


def test_moodles_completion_report():
    rows = [f"Pupil {n}\tp{n}@example.org\tCompleted\t2026-09-2{n} 10:1{n}:00\tNot completed\t" for n in range(8)]
    rows[0] += "2026-10-01 09:00:00"
    raw = read("\n".join(["\tEmail address\tQuiz 1\t\tEssay\t", *rows]).encode("utf-16"), "Email address")
    assert list(raw.rows) == ["Name", "Email address", "Quiz 1", "Quiz 1 (date)", "Essay", "Essay (date)"]
    assert (len(raw.rows), raw.skipped) == (8, {})


def test_hidden_sheets_merged_headings_and_merged_cells():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Autumn marks"])
    sheet.append(["StudentID", "Tutor", "Week 1", None, "Week 2", None, "Time"])
    sheet.append([None, None, "Grade", "Logins", "Grade", "Posts", None])
    sheet.append(["S1", "A", 1.461, 2, 3, 4, datetime.time(1, 7, 51)])
    sheet.append(["S2", None, "-", 6, 7, 8, datetime.timedelta(hours=25)])
    for cells in ("A1:G1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "G2:G3", "B4:B5"):
        sheet.merge_cells(cells)
    book.copy_worksheet(sheet).sheet_state = "hidden"
    book.save("file.xlsx")
    rows = read_table(Path("file.xlsx"), ["Logins"], "StudentID").rows
    assert list(rows) == ["StudentID", "Tutor", "Week 1 Grade", "Logins", "Week 2 Grade", "Posts", "Time"]
    assert (list(rows["Tutor"]), list(rows["Time"])) == (["A", "A"], ["01:07:51", "1 day, 1:00:00"])


@pytest.mark.parametrize("expected", ["Grade", "Outcome"])
def test_merged_headings_saved_as_csv(expected):
    Path("file.csv").write_text("StudentID,Activity,,Outcome\n,Grade,Logins,\nS1,1,2,left\nS2,3,4,\n")
    assert list(read_table(Path("file.csv"), [expected]).rows) == ["StudentID", "Grade", "Logins", "Outcome"]


def far_cell():
    with xlsxwriter.Workbook("file") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["StudentID", "Grade"])
        sheet.write(1_000_000, 60, "x")


def long_strings():
    with xlsxwriter.Workbook("file") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 50_000)


def far_ods_cell():
    cell = '<table:table-cell table:number-columns-repeated="90"/><table:table-cell office:value-type="float"/>'
    rows = f'<table:table-row table:number-rows-repeated="1000000"/><table:table-row>{cell}</table:table-row>'
    with zipfile.ZipFile("file", "w") as archive:
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')


def constant_parquet():
    parquet.write_table(pa.table(dict.fromkeys(map(str, range(90)), pa.array(np.zeros(1_000_000)))), "file")


def repeated_text_parquet():
    column = pa.DictionaryArray.from_arrays(np.zeros(500_000, np.int32), ["x" * 30_000])
    parquet.write_table(pa.table({"Notes": column}), "file", store_schema=False)


@pytest.mark.parametrize("write", [far_cell, long_strings, far_ods_cell, constant_parquet, repeated_text_parquet])
def test_a_file_that_is_small_only_by_compression_is_refused_unread(write, monkeypatch):
    write()
    monkeypatch.delattr("pandas.read_parquet")
    monkeypatch.setattr("python_calamine.CalamineWorkbook", None)
    with pytest.raises(UserError, match="unpack"):
        read_table(Path("file"))


def test_one_row_of_endless_separators_does_not_widen_the_table():
    assert read(TEXT.replace("\nS", "," * 60_000 + "\nS", 3).replace("," * 60_000, "", 1)).rows.shape == (40, 6)
