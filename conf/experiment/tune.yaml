# @package _global_
# Search the generator's settings with Optuna.
defaults:
  - override /hydra/sweeper: optuna

tracking:
  experiment: tune
hydra:
  sweeper:
    params:
      method: rasco
      generator: tvae
      generator.ratio: interval(0.1, 2.0)
      generator.epochs: tag(log, int(interval(2, 300)))
