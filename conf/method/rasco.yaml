_target_: fewlabel.Rasco
max_iterations: 10
n_estimators: 30
subspace_size: null
