"""The report and MLflow's pages, in a real browser."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import QUICK, free_port, start, stored, wait_for
from playwright.sync_api import expect

from fewlabel.tracking.store import Store

SWEEP = ("train", "-m", *QUICK, "dataset=student,cert", "method=rasco,cobc", "labeled_ratio=0.1,0.3")


def test_the_report_reads_at_phone_width_and_its_files_are_linked(cli, page):
    cli(*SWEEP, "importance=true")
    cli("report", "--out", "report")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(Path("report/index.html").resolve().as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    # Text of 9 points is 12 pixels at a figure's own size.
    assert min(page.eval_on_selector_all("img", "all => all.map(one => 12 * one.width / one.naturalWidth)")) > 7
    winner = page.locator("td.best:visible").first
    assert winner.inner_text() in ("rasco", "cobc")
    assert winner.bounding_box()["x"] + winner.bounding_box()["width"] < 360
    linked = set(page.eval_on_selector_all(".files a", "all => all.map(one => one.getAttribute('href'))"))
    assert linked == {file.relative_to("report").as_posix() for file in Path("report").glob("*/*")}
    assert not [heading for heading in page.locator("th").all_text_contents() if "_" in heading]

    if not shutil.which("pdflatex"):
        pytest.skip("the page is right, but pdflatex is not installed to try the tables")
    tables = "".join(file.read_text() for file in Path("report/tables").glob("*.tex")).replace(
        "\\end{table}", "\\end{table}\\clearpage"
    )
    assert len(set(re.findall(r"\\label\{(.*?)\}", tables))) == len(list(Path("report/tables").glob("*.tex")))
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{graphicx}}\begin{{document}}{tables}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)


def test_mlflows_pages(cli, page):
    cli(*SWEEP)
    cli("register")
    runs, client = sorted(stored(), key=lambda run: -run.metrics["f1_macro"]), Store().client
    ui = start("ui", "--no-browser", "--port", (port := free_port()))
    try:
        page.set_viewport_size({"width": 2400, "height": 1400})
        page.goto(re.search(r"http\S+", ui.stdout.readline())[0])
        names = page.get_by_role("link", name=re.compile(r" \| "))
        expect(names).to_have_count(8, timeout=60_000)
        shown = names.all_text_contents()
        assert len({name[:20] for name in shown}) == 8
        expect(page.locator("[row-index='0'] [col-id='metrics.`f1_macro`']")).to_have_text(
            str(runs[0].metrics["f1_macro"])
        )

        page.get_by_role("link", name=runs[0].name).click()
        expect(page.get_by_text("Same method, no pool")).to_be_visible(timeout=60_000)

        champion = client.get_run(client.get_model_version("student", 1).run_id).data.tags["model.uri"]
        page.goto(f"http://127.0.0.1:{port}/#/experiments/1/models/{champion.removeprefix('models:/')}")
        expect(page.locator("a[href='#/models/student/versions/1']")).to_be_visible(timeout=60_000)
        expect(page.get_by_text("f1_macro").first).to_be_visible()
        expect(page.get_by_text("labeled_ratio").first).to_be_visible()

        # What the UI's "Register model" does.
        client.create_registered_model("by hand")
        logged = client.get_logged_model(runs[-1].tags["model.uri"].removeprefix("models:/"))
        client.create_model_version("by hand", logged.artifact_location, runs[-1].id)
        wait_for(lambda: client.get_model_version("by hand", 1).tags.get("data.simulated") == "true", 30)
        page.goto(f"http://127.0.0.1:{port}/#/models/by%20hand/versions/1")
        expect(page.get_by_text("Trained on SIMULATED data")).to_be_visible(timeout=60_000)
    finally:
        ui.terminate()
        ui.wait()
