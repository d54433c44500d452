_target_: fewlabel.methods.sslearn_peer.SslearnPeer
name: democratic
options: {} # for sslearn's constructor, as in +method.options.alpha=0.9
