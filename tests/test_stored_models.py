"""Model format 2: what it holds, what it refuses, and that it predicts as the fitted model did."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import ROLES, course
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from xgboost import XGBClassifier

import fewlabel as fl
from fewlabel import api
from fewlabel.errors import UserError
from fewlabel.methods.sslearn_peer import PEERS, SslearnPeer
from fewlabel.model import learners
from fewlabel.model.storage import CannotStoreError, load_predictor, save_predictor
from fewlabel.tracking.models import load_model, write_files
from fewlabel.trees import DecisionTree, GradientBoosting, RandomForest

COURSE = course(200, 80)
X, Y = COURSE[["Gender", "Grade", "Logins", "Support"]], COURSE["Outcome"]


def fit_and_save(method, rows=X, *, store_rows=False, **recipe):
    fitted = fl.FewLabelClassifier(method, random_state=0, **recipe).fit(rows, Y, X["Gender"])
    return fitted, save_predictor(fitted, None if store_rows else rows, Y.notna().to_numpy())


def contents(saved):
    yield json.dumps(saved.entries).encode()
    for content in saved.files.values():
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from map(archive.read, archive.namelist())


METHODS = [
    *(getattr(fl, name)() for name in fl.__all__ if hasattr(fl, name) and hasattr(getattr(fl, name), "voting")),
    *(SslearnPeer(name=name) for name in PEERS),
    fl.TriTraining(GradientBoosting(max_iter=3)),
    fl.Rasco(XGBClassifier(n_estimators=2), n_estimators=2, max_iterations=1),
    fl.CoBC(make_pipeline(MinMaxScaler(), RandomForest(3)), n_estimators=2, max_iterations=1),
    SelfTrainingClassifier(DecisionTree()),
    make_pipeline(MinMaxScaler(), fl.AutoSSL()),
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: getattr(method, "name", type(method).__name__))
def test_a_stored_model_predicts_as_it_did_and_names_no_class_of_ours(method):
    fitted, saved = fit_and_save(method, store_rows=True, prevalence=0.3, fairness=fl.GroupThresholds())
    write_files(Path(), saved.files)
    loaded = load_predictor(Path(), json.loads(json.dumps(saved.entries)))
    for ours, theirs in zip(loaded.assess(X, X["Gender"]), fitted.assess(X, X["Gender"])):
        np.testing.assert_array_equal(ours, theirs)
    assert not any(b"fewlabel" in content for content in contents(saved))


class Hoarder(fl.SelfTraining):
    def _learn(self, task):
        self.everything_ = task.X
        return super()._learn(task)


def test_only_what_the_description_lists_is_stored():
    fitted, saved = fit_and_save(Hoarder())
    assert list(saved.files) == ["arrays.npz"]
    assert not any(fitted.method_.everything_[0].tobytes() in content for content in contents(saved))


class Remembering(ClassifierMixin, BaseEstimator):
    """Keeps its rows under an innocent name, in one of several forms."""

    def __init__(self, form="list"):
        self.form = form

    def fit(self, X, y):
        forms = {
            "list": X.tolist(),
            "single": X.astype(np.float32)[::7],
            "turned": X.T.copy(),
            "flat": X.ravel(),
            "by class": {label: X[y == label] for label in (0, 1)},
            "scaled": X * 3 + 1,
            "nothing": X.mean(axis=0),
        }
        self.classes_, self.notes_ = np.unique(y), forms[self.form]
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


def nystroem(*before):
    return make_pipeline(*before, Nystroem(n_components=10), LogisticRegression())


@pytest.mark.parametrize(
    "method",
    [
        fl.SelfTraining(nystroem()),
        fl.SelfTraining(nystroem(MinMaxScaler(), PCA(3))),
        fl.Rasco(nystroem(MinMaxScaler()), n_estimators=3, max_iterations=1),
        SslearnPeer(BaggingClassifier(nystroem(), 1), name="rasco", options={"n_estimators": 3, "max_iterations": 1}),
        fl.Supervised(BaggingClassifier(nystroem(), 2, max_features=0.6)),
        fl.Supervised(make_pipeline(PCA(2), KNeighborsClassifier())),
        fl.Supervised(GaussianProcessClassifier()),
        fl.LabelSpreading(),
        *(fl.Supervised(Remembering(form)) for form in ("list", "single", "turned", "flat", "by class", "scaled")),
    ],
    ids=range(14),
)
def test_a_learner_that_holds_training_rows_is_not_stored(method):
    with pytest.raises(CannotStoreError, match="holds its training rows"):
        fit_and_save(method)


def test_rows_of_categories_alone_are_found_too():
    with pytest.raises(CannotStoreError, match="holds its training rows"):
        fit_and_save(fl.SelfTraining(nystroem()), X.assign(Grade=X["Grade"].gt(60).astype(str)).drop(columns="Logins"))


@pytest.mark.parametrize(
    "columns", [list(X), ["Gender", "Support"], ["Gender"], ["Logins"], ["Logins", "Gender"]], ids=str
)
@pytest.mark.parametrize(
    "learner",
    [
        RandomForestClassifier(5),
        HistGradientBoostingClassifier(max_iter=3),
        make_pipeline(MinMaxScaler(), LogisticRegression()),
        XGBClassifier(n_estimators=2),
        MLPClassifier(max_iter=3),
        Remembering("nothing"),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_an_ordinary_learner_is_stored(learner, columns):
    _, saved = fit_and_save(fl.Rasco(learner, n_estimators=3, max_iterations=1), X[columns])
    assert "scikit-learn" in saved.libraries


class Network(Remembering):
    def fit(self, X, y):
        import torch

        self.classes_, self.layer_ = np.unique(y), torch.nn.Linear(X.shape[1], 2).double()
        return self

    def predict_proba(self, X):
        import torch

        return self.layer_(torch.tensor(X)).softmax(dim=1).detach().numpy()


def test_a_model_that_cannot_be_stored_leaves_the_run_its_scores():
    runs = api.train(COURSE, **ROLES, method="supervised", classifier=Network(), folds=2)
    assert "roc_auc" in runs[0].metrics
    assert "cannot be saved" in runs[0].tags["model.note"]
    assert "was not stored" in runs.notes[-1]
    with pytest.raises(UserError, match="its model was not stored"):
        api.register(runs, name="course")


@pytest.mark.parametrize("fault", ["does not load", "predicts otherwise"])
def test_a_learner_from_another_version_names_the_version_to_install(fault, monkeypatch):
    [run] = api.train(COURSE, **ROLES, method="supervised", classifier="nb", folds=2)
    [file] = Path("mlruns").rglob("model.json")
    saved = json.loads(file.read_text())
    saved["libraries"]["scikit-learn"] = "1.2.3"
    file.write_text(json.dumps(saved))
    load_model(run.tags["model.uri"])  # another version alone is no obstacle
    if fault == "does not load":
        monkeypatch.delattr("sklearn.naive_bayes.GaussianNB")
    else:
        monkeypatch.setattr(GaussianNB, "predict_proba", lambda _, X: np.full((len(X), 2), 0.5))
    with pytest.raises(UserError, match=r"pip install scikit-learn==1\.2\.3$"):
        load_model(run.tags["model.uri"])


def test_a_users_class_loads_only_when_it_is_trusted():
    [run] = api.train(COURSE, **ROLES, method="supervised", classifier=Remembering("nothing"), folds=2)
    with pytest.raises(UserError, match=r"FEWLABEL_TRUST=test_stored_models\.Remembering"):
        load_model(run.tags["model.uri"])
    os.environ["FEWLABEL_TRUST"] = "test_stored_models.Remembering"
    np.testing.assert_allclose(load_model(run.tags["model.uri"]).predict(COURSE)["score"], 0.5)


def test_skops_is_imported_without_torch():
    """That rests on the name of a module inside scikit-learn, so this fails if the name changes."""
    code = (
        "import importlib.util, sys; from fewlabel.model import learners; learners.skops()\n"
        f"assert 'torch' not in sys.modules and importlib.util.find_spec({learners.TORCH_DETOUR!r})"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
