"""Speed and accuracy beside sslearn, SDV, scikit-learn and fairlearn. Run `python -m benchmarks --help`."""
