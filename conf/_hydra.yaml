# Hydra's own settings. They stand apart so that an experiment, which comes later, can change them.
defaults:
  - _self_
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  job:
    name: fewlabel
    chdir: false
