# Distance learners after two assignments. Private, so simulated unless dataset.path names the real file.
defaults: [_roles, _self_]

name: student
simulation: student
target: dropout
positive: "yes"
sensitive: Gender
sensitive_as_feature: true
screen: false
views:
  demographics: [Gender, Age, Marital status, Children, Employment status, Computer knowledge, Computer-skilled job]
  performance: [OCS1, OCS2, WA1, WA2]
