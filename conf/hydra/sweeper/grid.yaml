_target_: hydra_plugins.fewlabel_sweepers.grid.GridSweeper
params: {} # the grid; a key on the command line replaces the same key here
classifiers: {} # a method's own base learner, unless the command line names one
controls: false # add each classifier on the same few labels, and on all labels
runs_per_job: 24 # how many runs one job of a cluster gets
