import os
import re
import shutil
from pathlib import Path

# Before Numba is imported. Checked code has a cache of its own, so that users never run it.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "numba")
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ.pop("MLFLOW_TRACKING_URI", None)

import pytest  # noqa: E402

from fewlabel.cli import main  # noqa: E402

REAL_DATA = Path(os.environ.get("FEWLABEL_DATA") or Path(__file__).parents[2] / "shared" / "data").resolve()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder and environment, and finds no data unless it asks."""
    before = dict(os.environ)
    monkeypatch.chdir(tmp_path)
    os.environ["FEWLABEL_DATA"] = str(tmp_path / "no-data")
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def real_data():
    if not (REAL_DATA / "mba" / "MBA.csv").exists():
        pytest.skip("the real datasets are absent: set FEWLABEL_DATA to their folder")
    os.environ["FEWLABEL_DATA"] = str(REAL_DATA)
    return REAL_DATA


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Returns what it printed; with `fails`, its error."""

    def run(*arguments, fails=False):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert (status != 0) == fails, out + err
        return err[err.index("Error: ") :].strip() if fails else out

    return run


@pytest.fixture
def page():
    """A page in a real browser. A script's error, or a request to another machine, fails the test."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    problems, loopback_name = [], "--host-resolver-rules=MAP mlflow.test 127.0.0.1"

    def only_local(route):
        if re.match(r"file:|http://(127\.0\.0\.1|mlflow\.test):", route.request.url):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=chromium, args=[loopback_name]).new_page()
        opened.on("pageerror", lambda error: problems.append(error))
        opened.route("**/*", only_local)
        yield opened
    assert problems == []
