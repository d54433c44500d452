# @package _global_
# Your own file: no known label is hidden, and no generator is used, unless you ask.
defaults:
  - _roles@dataset
  - _self_
  - override /generator: none

labeled_ratio: 1.0
tracking:
  experiment: own_data # apart from studies, so that `register --name` finds one dataset
dataset:
  flag_missing: true
