defaults: [_sampling, _self_]

_target_: fewlabel.TVAE
epochs: 6
batch_size: 500
gpu: false
