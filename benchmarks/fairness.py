"""Group thresholds beside fairlearn's ThresholdOptimizer, on the same labels, at ratio 0.1."""

from typing import Any

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer

from benchmarks.common import keep, show, table
from fewlabel import AutoSSL, FewLabelClassifier, GroupThresholds
from fewlabel.data.splits import Fold, Protocol, make_folds
from fewlabel.data.table import Table
from fewlabel.evaluation import fairness, scores
from fewlabel.recipe.decision import unseen_proba

CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "dropout, gender": ("dropout", {}),
    "dropout, scholarship": ("dropout", {"sensitive": "Scholarship holder"}),
    "oulad, disability": ("oulad", {"sensitive": "disability"}),
    "oulad FFF, disability": ("oulad", {"sensitive": "disability", "module": "FFF", "presentation": "2014J"}),
    "mba_kaggle, gender": ("mba_kaggle", {}),
    "xapi, gender": ("xapi", {}),
    "student_por, sex": ("student_por", {}),
}
GAPS = {"demographic_parity": "dp_diff", "equalized_odds": "eo_diff"}
SEEDS = (0, 1, 2)


def _predictions(data: Table, fold: Fold) -> dict[str, Any]:
    X, test, positive = data.features.iloc[fold.train], data.features.iloc[fold.test], data.schema.positive
    groups, test_groups, known = data.groups[fold.train], data.groups[fold.test], fold.y >= 0
    plain = FewLabelClassifier(AutoSSL(), positive=positive, random_state=fold.seed).fit(X, fold.y)
    found = {"none": plain.predict(test)}
    runner_up = np.where(
        np.arange(len(plain.classes_)) == positive, 0, plain.predict_proba(test) * plain.method_.decision_weights_
    ).argmax(axis=1)
    # As ours are, its thresholds are set on the scores of rows whose labels the model had not seen.
    unseen = unseen_proba(plain.method_, plain.encoder_.transform(X), fold.y, AutoSSL.fit, every_row=True)
    for constraint in GAPS:
        ours = FewLabelClassifier(
            AutoSSL(), fairness=GroupThresholds(constraint), positive=positive, random_state=fold.seed
        )
        found[f"ours {constraint}"] = ours.fit(X, fold.y, groups).predict(test, test_groups)
        peer = ThresholdOptimizer(estimator=_Score(), constraints=constraint, prefit=True, predict_method="predict")
        try:
            peer.fit(unseen[known][:, [positive]], fold.y[known] == positive, sensitive_features=groups[known])
        except ValueError:  # it needs both classes labelled in every group
            continue
        chosen = peer.predict(plain.predict_proba(test)[:, [positive]], sensitive_features=test_groups, random_state=0)
        found[f"fairlearn {constraint}"] = np.where(chosen, positive, runner_up)
    return found


class _Score(AutoSSL):
    """Hands fairlearn the scores that it is given."""

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def predict(self, X: Any) -> Any:
        return X[:, 0]


def main() -> None:
    rows = []
    for case, (name, settings) in CASES.items():
        data = table(name, max_rows=None, **settings)
        for seed in SEEDS:
            folds = make_folds(data, Protocol(5), 0.1, seed)[:-1]
            by_fold, tested = (
                [_predictions(data, fold) for fold in folds],
                np.concatenate([fold.test for fold in folds]),
            )
            y, group, positive = (
                data.y[tested],
                np.unique(data.groups[tested], return_inverse=True)[1],
                data.schema.positive,
            )
            for setup in dict.fromkeys(setup for found in by_fold for setup in found):
                if not all(setup in found for found in by_fold):
                    print(f"{setup} failed on {case} with seed {seed}, so that seed is not scored for it.")
                    continue
                predicted = np.concatenate([found[setup] for found in by_fold])
                gaps = fairness.gaps(
                    fairness.group_counts(y == positive, predicted == positive, group, group.max() + 1)
                )
                f1 = scores.label_scores(scores.confusion(y, predicted, len(data.schema.classes)))["f1_macro"]
                rows.append({"case": f"{case} ({len(y)})", "setup": setup, "f1_macro": float(f1)} | gaps)
    means = keep("fairness", rows).groupby(["case", "setup"], sort=False).mean().drop(columns="eo_diff_mean")
    show("Pooled gaps and macro F1 of method=auto: five folds, mean of three seeds", means)
