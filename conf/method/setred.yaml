_target_: fewlabel.Setred
max_iterations: 40
poolsize: 0.25
rejection_threshold: 0.05
