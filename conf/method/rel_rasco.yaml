_target_: fewlabel.RelRasco
max_iterations: 10
n_estimators: 30
subspace_size: null
