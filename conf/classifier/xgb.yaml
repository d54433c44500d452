_target_: xgboost.XGBClassifier
n_estimators: 100
learning_rate: 0.3
max_depth: 6
n_jobs: 1
