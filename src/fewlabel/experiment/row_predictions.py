"""Each tested row's prediction, in a file of the user's. It names students, so it never goes into the store."""

import numpy as np
import pandas as pd

from fewlabel.data.splits import Fold
from fewlabel.data.table import Table
from fewlabel.experiment.fold import FoldResult
from fewlabel.experiment.job import Job
from fewlabel.files import replacing, write_csv


def write_predictions(job: Job, table: Table, folds: list[Fold], results: list[FoldResult]) -> None:
    assert job.predictions_file is not None
    classes, parts = np.array(table.schema.classes), []
    for number, (fold, result) in enumerate(zip(folds[:-1], results)):
        part = {"fold": number, "outcome": classes[table.y[fold.test]]}
        for prefix, seen in (("", result.predictions), ("no_pool_", result.no_pool), ("control_", result.control)):
            if seen is not None:
                part |= {f"{prefix}prediction": classes[seen.predicted], f"{prefix}score": seen.score}
        parts.append(pd.DataFrame(part, fold.test))
    rows = pd.concat(parts).sort_index()
    if table.week is not None:
        rows.insert(0, "week", table.week[rows.index])
    rows.insert(0, f"{table.ids.name} (id)" if table.ids.name in rows else table.ids.name, table.ids.array[rows.index])
    with replacing(job.predictions_file) as partial:
        write_csv(rows, partial)
