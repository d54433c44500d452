# cert, cut to the 21 early columns of the MOOC paper.
defaults: [cert, _self_]

name: mooc
late: [W1 U3 Grade, W1 U4 Grade, W1 U5 Grade, W2 U1 Grade, W2 U2 Grade, W2 U3 Grade, Views Mod 2, Posts Mod 2,
  Discu Mod 2, Conne Mod 2, Mod 2 Time]
