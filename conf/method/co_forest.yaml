_target_: fewlabel.CoForest
n_estimators: 7
threshold: 0.75
max_iterations: 30
