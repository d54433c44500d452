ratio: 0.5 # synthetic rows, as a share of the training rows
fit_on: labelled # or all, without the outcome
keep_classes: false # top up a class that the sample lost
min_confidence: 0.0 # keep only rows that a forest on the labels is this sure of
