_target_: fewlabel.FixMatch
threshold: 0.95
unlabelled_weight: 1.0
corruption: 0.1
steps: 800
jitter: 0.25
ema_decay: 0.9
gpu: false
