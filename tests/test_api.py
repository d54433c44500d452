"""From a DataFrame to a list, in Python."""

import base64
import http.server
import os
import subprocess
import sys
import threading
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import polars
import pytest
from helpers import ROLES, course, file_arguments, scores_of, stored
from sklearn.naive_bayes import GaussianNB

import fewlabel as fl
from fewlabel import api
from fewlabel.errors import UserError
from fewlabel.tracking.models import load_model

COURSE, TERM = course(), course(40, seed=1).drop(columns="Outcome")


def train(data=COURSE, **settings):
    return api.train(data, **(ROLES | {"folds": 2} | settings))


def test_three_calls_print_nothing_and_use_only_their_store():
    COURSE.to_parquet("course.parquet")
    code = (
        "import pandas as pd; from fewlabel import api; rows = pd.read_parquet('course.parquet')\n"
        "runs = api.train(rows, target='Outcome', positive='dropout', generator='tvae', folds=2, store='kept')\n"
        "assert len(api.predict(api.register(runs, name='course'), rows[:5])) == 5\n"
        "api.report(runs, out='report')\n"
        "import sys; assert 'hydra' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sorted(path.name for path in Path().iterdir()) == ["course.parquet", "kept", "report"]


def test_python_and_the_command_line_give_the_same_run_and_list(cli):
    COURSE.to_csv("course.csv", index=False)
    TERM.to_parquet("term.parquet")
    cli("train", *file_arguments("course.csv"), "cv.folds=2", "method=cobc", "classifier=dt", "fairness=equalized_odds")
    cli("register", "--name", "course")
    cli("predict", "models:/course@champion", "term.parquet", "--out", "list.parquet")
    recipe = {"method": "cobc", "classifier": "dt", "fairness": "equalized_odds", "experiment": "fewlabel"}
    [by_command] = stored()
    [from_path] = train("course.csv", **recipe, store="python")
    assert (from_path.params, from_path.key) == (by_command.params, by_command.key)
    for data in (COURSE, polars.from_pandas(COURSE), COURSE.set_index("StudentID"), COURSE.convert_dtypes()):
        runs = train(data, **recipe, store="python")
        assert scores_of(runs) == scores_of([by_command])
    ranked = api.predict(api.register(runs, name="course"), TERM)
    pd.testing.assert_frame_equal(ranked, pd.read_parquet("list.parquet"), check_dtype=False)


def test_two_stores_stay_apart_and_mlflows_own_settings_stay(tmp_path):
    before = dict(os.environ), mlflow.get_tracking_uri()
    first = api.register(train(store="one"), name="course")
    second = api.register(train(store=f"sqlite:///{tmp_path}/two/mlflow.db", method="cobc"), name="course")
    lists = [api.predict(model, TERM, top=5) for model in (first, second)]
    assert not lists[0].equals(lists[1])
    for uri in ("models:/course@champion", "models:/course/1", "models:/course/latest", first.run.tags["model.uri"]):
        assert api.predict(uri, TERM, top=5, store=Path("one")).equals(lists[0])
    assert (dict(os.environ), mlflow.get_tracking_uri()) == before
    with pytest.raises(UserError, match="one store"):
        api.register([first.run, second.run], name="course")


def test_a_list_names_rows_as_the_frame_does():
    numbered = TERM.assign(StudentID=np.arange(40) * 3, Support=TERM["Support"].astype("category"))
    ranked = api.predict(api.register(train(), name="a"), numbered)
    assert len(ranked.merge(numbered)) == 40
    assert ranked.attrs["notes"][0].startswith("The score")
    model, shuffled = api.register(train(id=None), name="b"), TERM.sample(frac=1, random_state=0)
    scores = api.predict(model, shuffled).set_index("index")["score"]
    np.testing.assert_allclose(scores[TERM.index], load_model(model.uri).predict(TERM)["score"])


def test_estimator_objects_run_as_their_options_do():
    named = train(method=["supervised", "cobc"], classifier="nb", generator="resample")
    objects = train(method=[fl.Supervised(), fl.CoBC()], classifier=GaussianNB(), generator=fl.Resample())
    assert scores_of(named) == scores_of(objects)
    [inside] = train(method=fl.CoBC(GaussianNB()), generator="resample")
    assert scores_of([inside]).popitem()[1] == scores_of(named[1:]).popitem()[1]
    assert len(train(method=[fl.CoBC(n_estimators=2), fl.CoBC(n_estimators=3)]).scores().index.unique()) == 2


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"target": "Outcom"}, "column for target 'Outcom'. Did you mean 'Outcome'"),
        ({"positive": "left"}, "class for positive 'left'"),
        ({"method": "rasko"}, "Did you mean 'rasco'"),
        ({"method": fl.Rasco}, "an estimator object"),
        ({"classifier": "xgb"}, "would not be used, since the method takes no classifier"),
        ({"folds": 1}, "^folds must be"),
        ({"dorp": ["Grade"]}, "Did you mean 'drop'"),
        ({"fairness": "equalized_odds", "sensitive": None}, r"column with sensitive\."),
        (
            {"data": COURSE.assign(Grade=COURSE["Grade"].where(COURSE.index != 7, "ill"))},
            r"row 7, .* missing=\['ill'\]",
        ),
        ({"data": COURSE.to_numpy()}, "must be a DataFrame or the path"),
        ({"data": COURSE[:0]}, "no rows"),
    ],
)
def test_errors_are_in_pythons_terms_and_store_nothing(wrong, message):
    with pytest.raises(UserError, match=message):
        train(**wrong)
    assert list(Path().iterdir()) == []


def test_a_login_goes_to_its_own_server_alone(monkeypatch):
    logins = []

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(403)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for login in ("someone:hunter%402@", ""):
            with pytest.raises(UserError, match="Cannot use the MLflow store") as raised:
                train(store=f"http://{login}127.0.0.1:{server.server_port}")
            assert "hunter" not in str(raised.getrepr(style="native")).partition("Error:")[2]
        server.shutdown()
    assert (logins[0], logins[-1]) == (f"Basic {base64.b64encode(b'someone:hunter@2').decode()}", None)
