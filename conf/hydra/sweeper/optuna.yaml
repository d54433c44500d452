_target_: hydra_plugins.fewlabel_sweepers.tuning.OptunaSweeper
params: {} # the search space; a key on the command line joins it, or with one value leaves it
n_trials: 30 # in all, counting those of the stored study
objectives: [f1_macro] # or two, such as [f1_macro, pooled_eo_diff]
holdout: 0.2 # the share of labelled rows that the search never sees
storage: null # an Optuna database; by default optuna.db beside the store
runs_per_job: 1
