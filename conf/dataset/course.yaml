# @package _global_
# Your own course folder, or several. One model serves every week.
defaults:
  - file
  - _self_

dataset:
  name: course
  weekly: true
  week: [] # the weeks to train on; by default each that the log covers, up to 12
  target: outcome
  id: student
  screen: false
  flag_missing: false
