"""The same experiment with sslearn, SDV, scikit-learn, fairlearn and MLflow put together by hand.

python -m benchmarks.by_hand    runs the README's sweep
"""

import itertools
import tempfile
import warnings
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from sdv.metadata import Metadata
from sdv.single_table import TVAESynthesizer
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier
from sslearn import wrapper

from benchmarks.common import table
from fewlabel.data.splits import Fold, Protocol, make_folds
from fewlabel.data.table import Table
from fewlabel.methods.sslearn_peer import PEERS


def base_learner(name: str) -> Any:
    if name in ("xgb", "xgb_fast"):
        from xgboost import XGBClassifier

        return XGBClassifier(n_jobs=1)
    return {"rf": RandomForestClassifier, "hgb": HistGradientBoostingClassifier, "dt": DecisionTreeClassifier}[name]()


def fit_method(method: str, classifier: str, X: np.ndarray, y: np.ndarray) -> Any:
    if method == "self_training":
        return SelfTrainingClassifier(base_learner(classifier)).fit(X, y)
    halves = [list(half) for half in np.array_split(np.random.permutation(X.shape[1]), 2)]
    extra = {"features": halves} if method == "co_training" else {}
    return getattr(wrapper, PEERS[method][0])(base_learner(classifier)).fit(X, y, **extra)


def synthetic_rows(labelled: pd.DataFrame, count: int) -> pd.DataFrame:
    kinds = {
        name: {"sdtype": "categorical" if kind.kind == "O" else "numerical"} for name, kind in labelled.dtypes.items()
    }
    tvae = TVAESynthesizer(Metadata.load_from_dict({"tables": {"t": {"columns": kinds}}}), epochs=6, enable_gpu=False)
    tvae.fit({"t": labelled})
    return tvae.sample(count)["t"]


def one_fold(data: Table, fold: Fold, method: str, classifier: str, tvae: bool) -> tuple[Any, dict[str, float]]:
    features = data.features.fillna(np.nan)
    X, y, text = features.iloc[fold.train], fold.y, features.dtypes == "object"
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    one_hot = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    )
    encoder = make_column_transformer((numbers, X.columns[~text]), (one_hot, X.columns[text])).fit(X)
    if tvae:
        extra = synthetic_rows(X[y >= 0].assign(outcome=y[y >= 0].astype(str)), len(X) // 2)
        X, y = pd.concat([X, extra[X.columns]]), np.append(y, np.full(len(extra), -1))
    model = fit_method(method, classifier, encoder.transform(X), y)
    if not len(fold.test):
        return model, {}
    proba, truth, positive = (
        model.predict_proba(encoder.transform(features.iloc[fold.test])),
        data.y[fold.test],
        data.schema.positive,
    )
    predicted, groups = proba.argmax(axis=1), data.groups[fold.test]
    return model, {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "f1_macro": metrics.f1_score(truth, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(truth, predicted),
        "roc_auc": metrics.roc_auc_score(truth == positive, proba[:, positive]),
        "dp_diff": demographic_parity_difference(truth == positive, predicted == positive, sensitive_features=groups),
        "eo_diff": equalized_odds_difference(truth == positive, predicted == positive, sensitive_features=groups),
    }


def readme_sweep() -> None:
    import mlflow

    with tempfile.TemporaryDirectory() as folder:
        mlflow.set_tracking_uri(f"sqlite:///{folder}/mlflow.db")
        experiment = mlflow.create_experiment("by hand", folder)
        for name, method in itertools.product(("cert", "student"), ("rasco", "cobc")):
            data = table(name)
            models, scores = zip(*(one_fold(data, f, method, "rf", True) for f in make_folds(data, Protocol(), 0.1, 0)))
            with mlflow.start_run(experiment_id=experiment):
                mlflow.log_params({"dataset": name, "method": method})
                mlflow.log_metrics(pd.DataFrame(scores[:-1]).mean().to_dict())
                mlflow.sklearn.log_model(
                    models[-1], name="model", serialization_format="cloudpickle", pip_requirements=[]
                )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    readme_sweep()
