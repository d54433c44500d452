"""A sweep of 1,032 runs in the shape of the first paper's grid: its memory, its store, and the time of its report."""

import tempfile
from pathlib import Path

from benchmarks.common import measured

# Cheap fits, since all else about a run is the same whatever it fits.
_CHEAP = ("classifier=dt,nb,logistic", "method.max_iterations=1", "method.max_iter=1", "method.n_estimators=2")


def main() -> None:
    train = ("-m", "fewlabel", "train", "-m", "experiment=tvae_ssl", *_CHEAP, "n_jobs=1")
    with tempfile.TemporaryDirectory() as folder:
        few = measured(folder, *train, "method=cobc,self_training", "labeled_ratio=0.3")
        many = measured(folder, *train)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        report = measured(folder, "-m", "fewlabel", "report", "--out", "report")
        n_runs = len(Path(folder, "report", "runs.csv").read_text(encoding="utf-8").splitlines()) - 1
    print(f"Peak memory: {few.gigabytes:.2f} GB for 72 runs, {many.gigabytes:.2f} GB for the other {n_runs - 72}")
    print(f"CPU time: {(few.cpu + many.cpu) / n_runs:.2f} s a run. Store: {size / 1e6:.0f} MB")
    print(f"Report: {report.cpu:.0f} s of CPU, {report.wall:.0f} s of wall time")
