_target_: fewlabel.trees.GradientBoosting
max_iter: 100
learning_rate: 0.1
max_leaf_nodes: 31
max_depth: null
min_samples_leaf: 20
l2_regularization: 0.0
