defaults:
  - _self_
  - _hydra
  - classifier: rf
  - generator: tvae
  - fairness: none
  - method: auto # a later file may change what an earlier one set
  - dataset: cert
  - experiment: null

labeled_ratio: 0.1 # the share of each training part that keeps its labels
seed: 0
n_jobs: -1 # worker processes; -1 for every core that this process may use
force: false # run again what a sweep has finished before

labels:
  count: null # this many labels in each training part, in place of the ratio
  per_class: null # or this many of each class
  missing_by: null # a column, or outcome; by default labels go missing at random
  favour: null # the value of that column whose rows keep their labels more often
  odds: 4.0 # how much more often

cv:
  folds: 10
  stratify_labels: false # true tells the method the true class shares
  holdout: 0.0 # the share of labelled rows that is set aside, as tuning does
  score_holdout: false # score once on those rows, in place of cross-validating

top_k: 50 # the length of the list that precision and recall at k describe
metrics: {} # your own, as in +metrics.kappa._target_=sklearn.metrics.cohen_kappa_score
importance: false # true measures which columns matter
predictions: null # a folder for each tested row's prediction

tracking:
  experiment: fewlabel
  uri: null # else MLFLOW_TRACKING_URI, else mlruns/mlflow.db
  models: true # false stores scores only
  store_rows: false # true also stores a model that is its training rows, such as k-NN
