"""Which columns matter, across a study."""

import numpy as np
import pandas as pd

from fewlabel.experiment.importance import importance_table
from fewlabel.report.study import Study


def study_importance(study: Study) -> pd.DataFrame:
    """For each dataset, the falls in ROC AUC averaged fold by fold over the runs that measured them."""
    runs = study.runs[["importance" in details for details in study.runs["details"]]]
    tables = []
    for data, own in runs.groupby("data", sort=False):
        by_fold = {}
        for kind in ("column", "view"):
            falls = [pd.DataFrame(details["importance"][kind], dtype=float) for details in own["details"]]
            by_fold[kind] = pd.concat(falls, keys=list(own["seed"])).groupby(level=[0, 1]).mean().to_dict("list")
        table = importance_table(by_fold, int(np.max([run.metrics["folds"] for run in own["run"]])))
        tables.append(table.assign(data=data, runs=len(own))[["data", "runs", *table.columns]])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
