# The MOOC of both papers. It is private, so it is simulated unless dataset.path names the real file.
defaults: [_roles, _self_]

name: cert
simulation: cert
target: Certificate
positive: "no"
sensitive: Employment status
protected: not employed
sensitive_as_feature: true
screen: false
views:
  demographics: [Mother tongue, Education level, Employment status, Current occupation, Occupation experience,
    Work time, Technical skills, Digital skills, MOOC experience, Study week hrs]
  performance: [W1 U1 Grade, W1 U2 Grade, W1 U3 Grade, W1 U4 Grade, W1 U5 Grade, W2 U1 Grade, W2 U2 Grade,
    W2 U3 Grade, Mod 1 Grade, Mod 2 Grade]
  activity: [Views Intro, Views Anno, Views Mod 1, Views Mod 2, Posts Mod 1, Posts Mod 2, Discu Mod 1,
    Discu Mod 2, Conne Mod 1, Conne Mod 2, Mod 1 Time, Mod 2 Time]
