# @package _global_
# The grid of the MOOC paper: ten methods over the base learners of its Table 1, and their controls.
tracking:
  experiment: mooc
hydra:
  sweeper:
    controls: true
    classifiers: {setred: knn}
    params:
      dataset: mooc
      labeled_ratio: 0.02,0.03,0.04,0.2,0.4,1.0
      method: self_training,setred,co_training,cobc,democratic,rasco,rel_rasco,co_forest,tri_training,de_tri_training
      classifier: dt
      generator: none
