"""The tutorial, the Python examples and the notebooks run as written."""

import doctest
import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from helpers import QUICK, course
from nbclient import NotebookClient
from scipy.stats import binomtest

ROOT = Path(__file__).parents[1]
REFERENCE = runpy.run_path(str(ROOT / "docs" / "build_reference.py"))
WITH_EXAMPLES = [file for file in sorted((ROOT / "src").rglob("*.py")) if ">>> " in file.read_text(encoding="utf-8")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_tutorial(cli):
    cli("train", *QUICK, "method=supervised")  # as after the README's demo
    course(2000, 80).to_excel("course.xlsx", index=False)
    term = course(2000, 2000, seed=1)
    term.drop(columns="Outcome").to_csv("this_term.csv", index=False)
    commands = blocks("docs/your-own-data.md", "sh")[0].replace("\\\n", "").splitlines()
    said = "".join(cli(*shlex.split(command)[1:]) for command in commands)
    assert "unlabelled 1,920" in said
    at_risk = pd.read_excel("at_risk.xlsx", dtype={"StudentID": str}).merge(term)
    assert len(at_risk) == 50
    assert (at_risk["Outcome"] == "dropout").mean() > 0.8  # against a third of all rows


def test_the_course_tutorial(cli):
    exec(blocks("docs/courses.md", "python")[0], {})
    for command in (blocks("docs/courses.md", "sh")[0] + blocks("docs/lists.md", "sh")[0]).splitlines():
        said = cli(*shlex.split(command)[1:])
    assert "picking at random would find" in said
    outcomes = pd.read_csv("algebra-2026/outcomes.csv")
    for file in ("starter.xlsx", "week3.xlsx"):
        drops_out = pd.read_excel(file).merge(outcomes)["outcome"] == "dropout"
        assert binomtest(drops_out[:30].sum(), 30, drops_out.mean(), alternative="greater").pvalue < 0.01


def test_the_python_examples():
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["scores"].mean() > 0.7
    assert list(names["at_risk"]["rank"]) == list(range(1, 21))


@pytest.mark.parametrize("file", WITH_EXAMPLES, ids=lambda file: f"{file.parent.name}.{file.stem}")
def test_the_docstrings_examples(file, monkeypatch, tmp_path):
    module = import_module(".".join(file.relative_to(ROOT / "src").with_suffix("").parts))
    for number, example in enumerate(doctest.DocTestFinder().find(module)):
        (tmp_path / str(number)).mkdir()  # each starts without a store
        monkeypatch.chdir(tmp_path / str(number))
        assert doctest.DocTestRunner().run(example).failed == 0


def test_the_reference_is_current_and_each_entry_has_an_example():
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == REFERENCE["reference"]()
    for module, names in REFERENCE["PUBLIC"].items():
        assert [name for name in names if ">>> " not in getattr(import_module(module), name).__doc__] == []


@pytest.mark.parametrize("name", ["python_api", "sweep_analysis"])
def test_the_notebooks(name, tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert notebook.cells[-1].outputs


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            linked = page.parent / (target or page.name)
            assert linked.exists(), f"{page.name}: {target}"
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8")) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, f"{page.name}: {target}#{anchor}"
