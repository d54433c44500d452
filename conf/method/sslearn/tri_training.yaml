_target_: fewlabel.methods.sslearn_peer.SslearnPeer
name: tri_training
options: {} # for sslearn's constructor, as in +method.options.n_samples=20
