_target_: fewlabel.TriTraining
max_iterations: 30
