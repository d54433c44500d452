"""python -m benchmarks [NAME ...]"""

import argparse
import os
import warnings
from importlib import import_module

BENCHMARKS = {
    "speed": "CPU time beside sslearn + SDV + scikit-learn: the README sweep, Rasco, and a sample of the grid",
    "trees": "our trees beside scikit-learn's: speed, accuracy and log loss",
    "methods": "our ten methods beside sslearn's: macro F1 and time",
    "scale": "time and memory of the ten methods, of train and of predict, on large tables",
    "sweeps": "memory, store and report of a 1,000-run sweep",
    "accuracy": "method=auto beside the papers' set-ups, with its ablations",
    "courses": "lists from a log: accuracy by week, the starter, few local outcomes, speed and size",
    "lists": "the cost and faithfulness of reasons, and a term of a real course",
    "fairness": "group thresholds beside fairlearn's",
    "generators": "whether synthetic rows help",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="\n".join(f"{name:12}{text}" for name, text in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME[:PART]", help="all of them by default")
    names = parser.parse_args().names or list(BENCHMARKS)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"  # both sides get one thread, so CPU time counts no spinning
    warnings.simplefilter("ignore")
    for name in names:
        module, _, part = name.partition(":")
        if module not in BENCHMARKS:
            parser.error(f"choose from {', '.join(BENCHMARKS)}")
        getattr(import_module(f"benchmarks.{module}"), part or "main")()


main()
