_target_: fewlabel.GroupThresholds
constraint: equalized_odds
tolerance: 0.15 # the share of the estimated gap that may remain
