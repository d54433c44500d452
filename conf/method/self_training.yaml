_target_: fewlabel.SelfTraining
threshold: 0.75
criterion: threshold
k_best: 10
max_iter: 10
