_target_: fewlabel.CoBC
n_estimators: 10
max_iterations: 20
poolsize: 100
