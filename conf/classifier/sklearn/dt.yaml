_target_: sklearn.tree.DecisionTreeClassifier
max_features: null
max_depth: null
min_samples_leaf: 1
class_weight: null
