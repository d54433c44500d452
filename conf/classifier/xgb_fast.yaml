# XGBoost's algorithm on the compiled trees. It takes no other keys.
_target_: fewlabel.trees.XGBFast
n_estimators: 100
learning_rate: 0.3
max_depth: 6
min_child_weight: 1.0
reg_lambda: 1.0
