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

cv:
  folds: 10
  stratify_labels: false # true tells the method the true class shares
  holdout: 0.0 # the share of labelled rows that is set aside, as tuning does
  score_holdout: false # score once on those rows, in place of cross-validating

top_k: 50 # the length of the list that precision and recall at k describe

tracking:
  experiment: fewlabel
  uri: null # else MLFLOW_TRACKING_URI, else mlruns/mlflow.db
  models: true # false stores scores only
  store_rows: false # true also stores a model that is its training rows, such as k-NN
