# Hydra's own settings. They stand apart so that an experiment, which comes later, can change them.
defaults:
  - _self_
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: . # results go to the store, so a local sweep needs no folder of its own
  sweep:
    dir: ${hydra.run.dir} # on a cluster, multirun/DATE/TIME unless you set it
    subdir: .
  job:
    name: fewlabel
    chdir: false
