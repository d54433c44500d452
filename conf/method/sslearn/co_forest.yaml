_target_: fewlabel.methods.sslearn_peer.SslearnPeer
name: co_forest
options: {} # for sslearn's constructor, as in +method.options.threshold=0.9
