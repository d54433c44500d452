_target_: fewlabel.DeTriTraining
k_neighbors: 3
max_iterations: 30
