# Distance learners after four assignments. Private, so simulated unless dataset.path names the real file.
defaults: [_roles, _self_]

name: eap2024
simulation: eap2024
target: Success
positive: fail
sensitive: Gender
sensitive_as_feature: true
screen: false
