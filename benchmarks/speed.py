"""CPU time beside `by_hand`, which does the same work with sslearn, SDV and scikit-learn."""

import itertools
import tempfile
from typing import Any

from benchmarks import by_hand
from benchmarks.common import REAL, cpu_seconds, keep, measured, show, table
from fewlabel.data.splits import Protocol, make_folds
from fewlabel.experiment.fold import run_fold, synthesize
from fewlabel.experiment.from_python import chosen_parts

_TRAIN = ("-m", "fewlabel", "train", "-m")
_PAPER = ("self_training", "setred", "co_training", "rasco", "rel_rasco", "co_forest", "tri_training", "cobc")
_PAPER_RATIOS = (0.01, 0.05, 0.1, 0.2, 0.3)


def _one_fold(
    dataset: str, ratio: float, method: str, classifier: str, tvae: bool = False, **cap: Any
) -> dict[str, Any]:
    """Both sides on the first of ten folds. Ours includes its labels-only control and its own TVAE."""
    cell = {"dataset": dataset, "labeled_ratio": ratio, "method": method, "classifier": classifier}
    cell["generator"] = "tvae" if tvae else "none"
    _, recipe = chosen_parts(method, classifier, "tvae" if tvae else None, None)
    data = table(dataset, **cap)
    fold = make_folds(data, Protocol(), ratio, 0)[0]

    def ours() -> None:
        run_fold(recipe, data, fold, synthesize(recipe, data, fold).rows if tvae else None)

    ours()  # loads compiled code and libraries
    try:
        theirs = cpu_seconds(by_hand.one_fold, data, fold, method, classifier, tvae)[0]
    except ValueError as error:  # sslearn has known crashes
        print(f"by hand failed on {cell}: {error}")
        theirs = float("nan")
    return cell | {"by hand": theirs, "ours": cpu_seconds(ours)[0]}


def _show(name: str, title: str, rows: list[dict[str, Any]]) -> None:
    times = keep(name, rows)
    both = times.dropna()
    show(
        f"{title}. In all: {both['by hand'].sum() / both['ours'].sum():.1f}x",
        times.assign(faster=times["by hand"] / times["ours"]),
        2,
    )


def _in_new_folder(*arguments: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return measured(folder, *arguments)


def readme() -> None:
    _in_new_folder(*_TRAIN, "dataset=student", "method=rasco", "generator=none", "cv.folds=2")  # compiles
    ours = _in_new_folder(*_TRAIN, "dataset=cert,student", "method=rasco,cobc")
    theirs = _in_new_folder("-m", "benchmarks.by_hand")
    _show("readme", "The README sweep, whole process", [{"by hand": theirs.cpu, "ours": ours.cpu}])


def rasco() -> None:
    cells = itertools.product(REAL, ("rasco", "rel_rasco"), ("rf", "hgb"))
    _show("rasco", "Rasco and Rel-Rasco at ratio 0.05", [_one_fold(d, 0.05, m, c) for d, m, c in cells])


def grid() -> None:
    """Each method over each classifier once; ratios and the generator take turns."""
    cells = enumerate(itertools.product(_PAPER, ("rf", "hgb")))
    rows = [_one_fold("mba_kaggle", _PAPER_RATIOS[i % 5], m, c, i % 4 in (1, 2), max_rows=None) for i, (m, c) in cells]
    _show("grid", "16 of the 160 cells of the first paper's grid, on the whole MBA file", rows)


def equal_fits() -> None:
    """The methods for which sslearn makes about as many fits as we do, on data that nothing was tuned on."""
    methods = ("self_training", "co_training", "rasco", "tri_training")
    rows = [
        _one_fold("oulad", 0.1, m, c, module="FFF", presentation="2014J")
        for m, c in itertools.product(methods, ("dt", "xgb"))
    ]
    _show("equal_fits", "Equal numbers of fits, on OULAD FFF 2014J", rows)


def cores() -> None:
    """This one is wall time, so the machine must be idle."""
    sweep = (*_TRAIN, "dataset=oulad", "method=rasco,cobc", "classifier=rf,hgb", "generator=none", "seed=0,1")
    one, two = (_in_new_folder(*sweep, f"n_jobs={n}").wall for n in (1, 2))
    print(f"\nA sweep of 8 runs: {one:.0f} s on one core, {two:.0f} s on two: {one / two:.2f}x")
    print(f"--help: {_in_new_folder('-m', 'fewlabel', '--help').wall:.2f} s")


def main() -> None:
    for part in (readme, rasco, grid, equal_fits, cores):
        part()
