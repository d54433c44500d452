"""What each logged metric is called, and which way is better."""

from collections.abc import Mapping

TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1_macro": "Macro F1",
    "f1_weighted": "Weighted F1",
    "mcc": "MCC",
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1 of the positive class",
    "hidden_accuracy": "Accuracy on the hidden rows",
    "hidden_f1_macro": "Macro F1 on the hidden rows",
    "hidden_roc_auc": "ROC AUC on the hidden rows",
    "pooled_dp_diff": "Parity gap",
    "pooled_eo_diff": "Odds gap",
    "pooled_eo_diff_mean": "Mean of the two odds gaps",
}


def lower_is_better(metric: str, settings: Mapping[str, object] | None = None) -> bool:
    """Whether the metric of this name is a gap, an error or a cost. A run's flat `settings` may say so of its own."""
    if (told := (settings or {}).get(f"metrics.{metric}.lower_is_better")) is not None:
        return str(told) == "True"
    return "_diff" in metric or metric.endswith(("brier", "error", "loss", "cost", "seconds", "constant_folds", "_std"))
