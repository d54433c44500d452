_target_: fewlabel.MeanTeacher
consistency: 10.0
corruption: 0.1
steps: 800
jitter: 0.15
ema_decay: 0.9
gpu: false
