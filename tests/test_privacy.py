"""Nothing that only a few students have reaches a store or a report."""

import io
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from helpers import course, file_arguments, file_table, stored
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabel import api
from fewlabel.courses.simulation import simulate_course
from fewlabel.data.privacy import blurred
from fewlabel.experiment.options import built_in_names
from fewlabel.tracking.models import load_model


def contents(blob):
    yield blob
    if zipfile.is_zipfile(io.BytesIO(blob)):
        with zipfile.ZipFile(io.BytesIO(blob)) as archive:
            for name in archive.namelist():
                yield from contents(archive.read(name))


def planted_table(seed):
    """A random table with two rows a student, the secrets in it, and the numbers that only one student has."""
    random = np.random.default_rng(seed)
    rows = course(120, 70, seed)
    secrets = []

    def secret():
        secrets.append("".join(random.choice(list("жщфqxzλψ"), 10)))
        return secrets[-1]

    def plant(cells, make):
        cells = cells.astype(object)
        for _ in range(3):
            cells[random.choice(120, random.integers(1, 5), replace=False)] = make()
        return cells

    def number():
        return round(random.choice([-1, 1, 100]) * random.uniform(20, 99), 7)

    rows = rows.assign(
        StudentID=[secret() for _ in range(120)],
        Ученик=[secret() for _ in range(120)],
        Grade=(rows["Grade"] + random.random(120)).round(7),
        Age=random.uniform(18, 60, 120).round(7),
        Gender=plant(rows["Gender"], secret),
        Support=plant(rows["Support"], secret),
        Outcome=plant(rows["Outcome"], secret),
        Диагноз=plant(pd.Series(["нет"] * 120), secret),
        Fee=plant(pd.Series(np.zeros(120)), number),
        Bursary=pd.Series(np.nan, rows.index).where(rows.index > 6, [number() for _ in range(120)]),
    )
    numbers = rows[["Grade", "Age", "Fee", "Bursary"]].to_numpy(float).ravel()
    return pd.concat([rows, rows.assign(Logins=rows["Logins"] + 1)]), secrets, set(numbers[np.abs(numbers) > 0])


OURS = [name for name in built_in_names("method") if "/" not in name]
SWEEPS = [
    (f"method={','.join(OURS)}", "classifier=dt", "generator=resample", "method.max_iterations=2"),
    (f"method={','.join(set(built_in_names('method')) - set(OURS))}", "classifier=dt"),
    ("method=self_training", "classifier=dt", "generator=tvae,ctgan,copula", "generator.epochs=2"),
    ("method=supervised", "classifier=rf,hgb,xgb,logistic,sklearn/hgb", "fairness=demographic_parity"),
]


@pytest.mark.parametrize("seed", range(len(SWEEPS)))
def test_planted_text_and_numbers_are_nowhere_in_the_store_or_the_report(cli, seed, tmp_path):
    rows, secrets, numbers = planted_table(seed)
    rows.to_csv("course.csv", index=False)
    arguments = file_arguments(tmp_path / "course.csv", sensitive="[Gender,Age]", keep="[Age,Gender]")
    cli("train", "-m", *arguments, "cv.folds=2", *SWEEPS[seed])
    cli("register")
    cli("report", "--out", "report")
    marks = [text.encode() for text in secrets] + [ascii(text)[1:-1].encode() for text in secrets]
    marks += [text.encode("utf-32-le") for text in secrets]
    marks += [f"{number:.6f}"[:-1].encode() for number in numbers] + [np.float64(n).tobytes() for n in numbers]
    for path in [*Path("mlruns").rglob("*"), *Path("report").rglob("*")]:
        if path.is_file() and "code" not in path.parts:
            content = b"".join(contents(path.read_bytes()))
            assert not [mark for mark in marks if mark in content], path
            assert path.parts[0] == "mlruns" or str(tmp_path).encode() not in content
    # `auto` stores quantiles of the scaled columns, and the scale beside them.
    for run in (run for run in stored() if run.params["method"] == "auto"):
        classifier = load_model(run.tags["model.uri"]).classifier
        shaper, encoder = classifier.method_.members_[0].estimator.shaper, classifier.encoder_
        for column, knots in zip(encoder.source_[shaper.measured_], shaper.knots_):
            unscaled = knots * encoder.scale_[column] + encoder.fill_[column]
            assert not np.isclose(unscaled[:, None], list(numbers), rtol=0, atol=1e-8).any()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.integers(0, 40) | st.sampled_from([0, 7, 4321.87, np.nan]), min_size=1, max_size=150))
def test_blurring_keeps_the_order_and_leaves_no_rare_number(numbers):
    values = np.array(numbers, float)
    new, counts = blurred(values, None), pd.Series(values).value_counts()
    assert not set(new) & set(counts.index[counts < 5])
    common = np.isin(values, counts.index[counts >= 5])
    np.testing.assert_array_equal(new[common], values[common])
    assert np.isnan(new[np.isnan(values)]).all()
    assert not (np.diff(new[np.argsort(values)]) < 0).any()


def test_a_mean_that_rounding_puts_next_to_a_students_zero_is_moved():
    values = np.array([-0.2, -0.1, 0.0, 0.1, 0.2, *[9.0] * 50])
    np.testing.assert_allclose(blurred(values, None)[:5], 0.05)


@pytest.mark.parametrize(
    ("rare", "taken_for"),
    [(["died"], "completed"), (["expelled"] * 4, "completed"), (["died", "expelled"] * 3, "(other)")],
)
def test_no_class_is_so_small_that_a_model_could_point_at_its_students(rare, taken_for):
    rows = course()
    rows.loc[: len(rare) - 1, "Outcome"] = rare
    rows.to_csv("course.csv", index=False)
    table = file_table("course.csv")
    assert set(table.schema.classes) == {"completed", "dropout", taken_for}
    assert {table.schema.classes[code] for code in table.y[: len(rare)]} == {taken_for}


def test_rare_categories_are_merged_and_sparse_columns_left_out():
    n = np.arange(300)
    extra = {
        "Town": np.where(n < 12, [f"Hamlet {i // 2}" for i in n], np.where(n % 2, "North", "South")),
        "Diagnosis": np.where(n == 7, "rare", "none"),
        "Bursary": np.where(n < 4, 100.0 + n, np.nan),
        "Megjegyzés": np.where(n < 25, [f"felhívtam a családot {i}" for i in n], "nincs"),
    }
    course().assign(**extra).to_csv("course.csv", index=False)
    table = file_table("course.csv")
    assert set(table.features["Town"]) == {"north", "south", "(other)"}
    assert set(extra) & set(table.left_out) == {"Diagnosis", "Bursary", "Megjegyzés"}


def test_a_failed_write_leaves_no_ids_behind(monkeypatch, tmp_path):
    def full(*_):
        raise OSError("No space left on device")

    simulate_course(course_folder := tmp_path / "course", 20)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(xlsxwriter.worksheet.Worksheet, "write_number", full)
    with pytest.raises(OSError, match="No space"):
        api.predict("starter", course_folder, out="list.xlsx")
    assert list(tmp_path.iterdir()) == [course_folder]
