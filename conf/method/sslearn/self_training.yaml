_target_: fewlabel.methods.sslearn_peer.SslearnPeer
name: self_training
options: {} # for sslearn's constructor, as in +method.options.threshold=0.9
