"""Scores, fairness gaps and statistical tests: pure functions of arrays."""
