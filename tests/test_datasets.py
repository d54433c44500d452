import functools
import hashlib
import http.server
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import free_port, named_table

from fewlabel.data.catalogue import data_folder, fetch
from fewlabel.data.oulad import early_snapshot
from fewlabel.data.simulation import simulate
from fewlabel.errors import UserError


@pytest.mark.parametrize(
    ("name", "shape", "largest"),
    [
        ("cert", (936, 32), 0.76),
        ("mooc", (936, 21), 0.76),
        ("student", (344, 11), 0.65),
        ("eap2024", (445, 5), 0.54),
        ("mba", (6194, 8), 0.84),
    ],
)
def test_simulations_have_the_papers_shape(name, shape, largest):
    table = named_table(f"dataset={name}")
    assert table.features.shape == shape
    assert np.bincount(table.y).max() / shape[0] == pytest.approx(largest, abs=0.005)
    assert table.label == f"{name}-simulated"


def test_with_a_path_the_same_config_reads_the_file():
    simulate("student")[:200].to_csv("real.csv", index=False)
    table = named_table("dataset=student", "dataset.path=real.csv")
    assert (table.label, len(table.y)) == ("student", 200)
    assert table.features["WA1"].between(-1, 10).all()


@pytest.mark.parametrize(
    ("name", "columns", "classes"),
    [
        ("mba_kaggle", 8, {"Admit": 900, "Deny": 5194, "Waitlist": 100}),
        ("dropout", 36, {"Dropout": 1421, "Enrolled": 794, "Graduate": 2209}),
        ("student_por", 31, {"fail": 100, "pass": 549}),
        ("student_mat", 31, {"fail": 130, "pass": 265}),
        ("xapi", 16, {"H": 142, "L": 127, "M": 211}),
    ],
)
def test_real_datasets(real_data, name, columns, classes):
    table = named_table(f"dataset={name}")
    assert dict(zip(table.schema.classes, np.bincount(table.y))) == classes
    assert table.features.shape[1] == columns


def test_oulad_knows_nothing_later_than_its_day():
    course = {"code_module": "AAA", "code_presentation": "2013J"}
    files = {
        "assessments": {"id_assessment": [1, 2, 3], "assessment_type": ["TMA", "TMA", "Exam"], "date": [20, 50, "?"]}
        | course,
        "studentRegistration": {
            "id_student": [1, 2, 3, 4],
            "date_registration": [-9, -9, -9, 30],
            "date_unregistration": ["?", 10, 40, "?"],
        }
        | course,
        "studentInfo": {"id_student": [1, 2, 3, 4], "final_result": ["Pass", "Withdrawn", "Withdrawn", "Fail"]}
        | course,
        "studentAssessment": {
            "id_assessment": [1, 1, 2],
            "id_student": [1, 3, 1],
            "date_submitted": [19, 21, 15],
            "score": [80, 70, 60],
        },
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(f"{name}.csv", index=False)
    assert early_snapshot(Path(), "AAA", "2013J", 1).to_dict("list") == {
        "id_student": [1, 3],
        "assignment_1": [80, -1],
        "final_result": ["Pass or Distinction", "Fail or Withdrawn"],
    }
    with pytest.raises(UserError, match="Choose from: AAA"):
        early_snapshot(Path(), "ZZZ", "2013J", 1)


@pytest.fixture
def source(tmp_path, monkeypatch):
    """An archive on a server of our own."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with zipfile.ZipFile(tmp_path / "served.zip", "w") as archive:
        archive.writestr("data.csv", "a,b\n1,2\n")
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    checksum = hashlib.sha256(b"a,b\n1,2\n").hexdigest()
    yield {"url": f"http://127.0.0.1:{server.server_port}/served.zip", "folder": "own", "files": {"data.csv": checksum}}
    server.shutdown()
    server.server_close()


def test_a_download_happens_once(source):
    assert fetch("own", source).read_text() == "a,b\n1,2\n"
    Path("served.zip").unlink()
    assert fetch("own", source) == data_folder() / "own" / "data.csv"


@pytest.mark.parametrize("wrong", [{"files": {"data.csv": "0" * 64}}, {"sha256": "0" * 64}])
def test_a_wrong_checksum_leaves_nothing(source, wrong):
    with pytest.raises(UserError, match="checksum"):
        fetch("own", source | wrong)
    assert [file.name for file in (data_folder() / "own").iterdir() if file.name != ".lock"] == []


def test_offline_the_message_says_which_file_to_put_where(source):
    with pytest.raises(UserError, match=r"Get data\.csv from .* put it in .*own"):
        fetch("own", source | {"url": f"http://127.0.0.1:{free_port()}/gone.zip"})
    with pytest.raises(UserError, match=r"Kaggle login.*MBA\.csv.*put it in .*mba"):
        named_table("dataset=mba_kaggle")
