_target_: fewlabel.LabelSpreading
n_neighbors: 7
alpha: 0.2
max_iter: 30
