"""method=auto beside the baselines that a reviewer would ask for, and the deep methods beside it and the ten."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import Split, cpu_seconds, keep, show
from benchmarks.tables import cases
from fewlabel import AutoSSL, FixMatch, MeanTeacher
from fewlabel.evaluation.scores import calibration_error, reliability
from fewlabel.experiment.from_python import chosen_parts
from fewlabel.methods.shares import best_f1_weights, estimated_shares, with_mean
from fewlabel.methods.sslearn_peer import PEERS, SslearnPeer

STRONGEST_PEERS = ("rel_rasco", "rasco", "co_forest")


def main() -> None:
    for part in (developed_on, untouched, deep):
        part()


def _scores(split: Split, proba: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    is_first = split.y_test == 0
    return {
        "f1_macro": f1_score(split.y_test, predicted, average="macro"),
        "accuracy": accuracy_score(split.y_test, predicted),
        "roc_auc": roc_auc_score(is_first, proba[:, 0]),
        "calibration_error": calibration_error(*reliability(is_first, proba[:, 0])),
    }


def _method(fit: Callable[..., Any], split: Split) -> dict[str, float]:
    try:
        seconds, model = cpu_seconds(fit, split.X, split.y)
    except ValueError:  # sslearn has known crashes. They are counted, and not scored
        return {"failed": 1}
    return _scores(split, model.predict_proba(split.X_test), model.predict(split.X_test)) | {"seconds": seconds}


def _with_and_without_pool(name: str, method: Any, split: Split) -> dict[str, dict[str, float]]:
    return {name: _method(method.fit, split), f"{name}, no pool": _method(method.fit_without_pool, split)}


def _on_the_labels(name: str, learner: BaseEstimator, split: Split) -> dict[str, dict[str, float]]:
    """As it decides itself, and with our rule: estimated shares, and the line that is best in expected macro F1."""
    known = split.y >= 0
    seconds, _ = cpu_seconds(learner.fit, split.X[known], split.y[known])
    on_labelled, on_pool, on_test = (
        learner.predict_proba(X) + 1e-6 for X in (split.X[known], split.X[~known], split.X_test)
    )
    on_pool, offsets = with_mean(on_pool, estimated_shares(split.y[known], on_labelled, on_pool))
    by_our_rule = (on_test * np.exp(offsets) * best_f1_weights(on_pool)).argmax(axis=1)
    return {
        name: _scores(split, on_test, on_test.argmax(axis=1)) | {"seconds": seconds},
        f"{name}, our rule": _scores(split, on_test, by_our_rule),
    }


def _usual_setups(split: Split) -> dict[str, dict[str, float]]:
    return (
        _with_and_without_pool("auto", AutoSSL(random_state=split.seed), split)
        | _on_the_labels("balanced regression", LogisticRegression(class_weight="balanced", max_iter=1000), split)
        | _on_the_labels("forest", RandomForestClassifier(random_state=split.seed), split)
    )


def _compare(name: str, setups: Callable[[Split], dict[str, dict[str, float]]], first_split: bool = False) -> None:
    results = keep(
        f"accuracy-{name}{'-deep' * first_split}",
        [
            {"case": number, "table": table, "labels": labels, "setup": setup, "failed": 0} | scores
            for number, (table, labels, split) in enumerate(cases(name))
            if split.seed == 0 or not first_split
            for setup, scores in setups(split).items()
        ],
    )
    by_auto = results.query("setup == 'auto'").set_index("case")["f1_macro"]
    results["auto's lead"] = results["case"].map(by_auto) - results["f1_macro"]  # where the other did not fail
    means = results.drop(columns=["case", "table", "labels"]).groupby("setup", sort=False).mean()
    show(f"The set '{name}'; last, macro F1 by labels", means.join(results.pivot_table("f1_macro", "setup", "labels")))
    show("Macro F1 by table", results.pivot_table("f1_macro", "table", "setup", sort=False).iloc[:, :6])


def developed_on() -> None:
    for name in ("keel", "five"):
        _compare(name, _usual_setups)


def untouched() -> None:
    from catboost import CatBoostClassifier

    def setups(split: Split) -> dict[str, dict[str, float]]:
        catboost = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False, random_seed=split.seed)
        found = _usual_setups(split) | _on_the_labels("CatBoost", catboost, split)
        for name in STRONGEST_PEERS:
            peer = SslearnPeer(DecisionTreeClassifier(), name=name, random_state=split.seed)
            found[f"sslearn {name}"] = _method(peer.fit, split)
        return found

    _compare("untouched", setups)


def deep() -> None:
    def setups(split: Split) -> dict[str, dict[str, float]]:
        methods = {"auto": AutoSSL(), "mean_teacher": MeanTeacher(), "fixmatch": FixMatch()}
        methods |= {name: chosen_parts(name, "dt", None, None)[1].method for name in PEERS}
        found = {}
        for name, method in methods.items():
            found |= _with_and_without_pool(name, method.set_params(random_state=0), split)
        return found

    _compare("untouched", setups, first_split=True)
