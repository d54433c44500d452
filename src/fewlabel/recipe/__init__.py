"""Encoding, synthetic rows, a method and the decision, as one estimator."""
