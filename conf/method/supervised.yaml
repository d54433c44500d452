_target_: fewlabel.Supervised
