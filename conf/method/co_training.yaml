_target_: fewlabel.CoTraining
max_iterations: 30
poolsize: 75
