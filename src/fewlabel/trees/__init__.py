"""Compiled tree learners with scikit-learn's parameter names and defaults."""

from fewlabel.trees.boosting import GradientBoosting
from fewlabel.trees.forest import DecisionTree, RandomForest
from fewlabel.trees.xgb_fast import XGBFast

__all__ = ["DecisionTree", "GradientBoosting", "RandomForest", "XGBFast"]
