"""Compiled tree learners with scikit-learn's parameter names and defaults."""

from fewlabel.trees.boosting import GradientBoosting
from fewlabel.trees.forest import DecisionTree, RandomForest

__all__ = ["DecisionTree", "GradientBoosting", "RandomForest"]
