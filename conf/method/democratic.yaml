_target_: fewlabel.DemocraticCoLearning
alpha: 0.95
max_iterations: 20
max_unlabelled: 20000
