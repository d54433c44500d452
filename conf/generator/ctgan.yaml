defaults: [_sampling, _self_]

_target_: fewlabel.CTGAN
epochs: 100
batch_size: 500
gpu: false
