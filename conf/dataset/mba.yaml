# MBA admissions. The file has no known licence, so it is simulated unless dataset.path names it.
defaults: [_roles, _self_]

name: mba
simulation: mba
target: admission
blank_outcome: Deny
positive: Admit
sensitive: gender
id: application_id
sensitive_as_feature: true
screen: false
