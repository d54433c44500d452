"""A sweep of 1,000 cheap runs: its memory, its store, and the time of its report."""

import tempfile
from pathlib import Path

from benchmarks.common import measured

_GRID = ("dataset=student,eap2024", "method=supervised,self_training", "classifier=dt,nb", "generator=none")
_RATIOS = "labeled_ratio=0.05,0.1,0.2,0.3,0.5"


def main() -> None:
    train = ("-m", "fewlabel", "train", "-m", *_GRID, _RATIOS, "cv.folds=2", "n_jobs=1")
    with tempfile.TemporaryDirectory() as folder:
        few = measured(folder, *train, "seed=0,1")
        many = measured(folder, *train, "seed=range(25)")
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        report = measured(folder, "-m", "fewlabel", "report", "--out", "report")
    print(f"Peak memory: {few.gigabytes:.2f} GB for 80 runs, {many.gigabytes:.2f} GB for the other 920")
    print(f"CPU time: {(few.cpu + many.cpu) / 1000:.2f} s a run. Store: {size / 1e6:.0f} MB")
    print(f"Report: {report.cpu:.0f} s of CPU, {report.wall:.0f} s of wall time")
