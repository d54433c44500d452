defaults: [_sampling, _self_]

_target_: fewlabel.Resample
