"""The tutorial, the Python examples and the notebooks run as written."""

import re
import shlex
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from helpers import QUICK, course
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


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


def test_the_python_examples():
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert names["scores"].mean() > 0.7


@pytest.mark.parametrize("name", ["python_api", "sweep_analysis"])
def test_the_notebooks(name, tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert notebook.cells[-1].outputs


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
