_target_: sklearn.linear_model.LogisticRegression
alpha: 1.0
C: deprecated  # scikit-learn still takes a number here in place of alpha, which is 1/C
max_iter: 1000
