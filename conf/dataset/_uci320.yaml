# What student_por and student_mat share. So do 382 of their students: never pool them.
defaults: [_roles, _self_]

credit: Cortez and Silva (2008), doi:10.24432/C5TG7T. CC BY 4.0.
source:
  url: https://archive.ics.uci.edu/ml/machine-learning-databases/00320/student.zip
  folder: uci320_student
target: G3
pass_mark: 10
positive: fail
sensitive: sex
late: [G2]
sensitive_as_feature: true
screen: false
