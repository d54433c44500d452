defaults: [_roles, _self_]

name: dropout
credit: Realinho, Vieira Martins, Machado and Baptista (2021), doi:10.24432/C5MC89. CC BY 4.0.
source:
  url: https://archive.ics.uci.edu/static/public/697/predict+students+dropout+and+academic+success.zip
  folder: uci697_dropout
  files: {data.csv: 3ef126de5cefff26eb11fbb4237f1a1401cb64b488e2f1d598c23cedeb4c45ae}
target: Target
positive: Dropout
sensitive: Gender
sensitive_as_feature: true
screen: false
categorical: [Marital status, Application mode, Course, Previous qualification, Nacionality,
  "Mother's qualification", "Father's qualification", "Mother's occupation", "Father's occupation"]
