_target_: fewlabel.methods.sslearn_peer.SslearnPeer
name: co_training
options: {} # for sslearn's constructor, as in +method.options.max_iterations=5
