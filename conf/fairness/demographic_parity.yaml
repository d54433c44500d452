_target_: fewlabel.GroupThresholds
constraint: demographic_parity
tolerance: 0.15 # the share of the estimated gap that may remain
