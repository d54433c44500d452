# @package _global_
# The grid of the TVAE-SSL paper, with and without synthetic rows, and its controls.
tracking:
  experiment: tvae_ssl
hydra:
  sweeper:
    controls: true
    params:
      dataset: cert,eap2024,mba,student
      labeled_ratio: 0.01,0.05,0.1,0.2,0.3
      method: self_training,setred,co_training,rasco,rel_rasco,co_forest,tri_training,cobc
      classifier: rf,hgb,xgb
      generator: tvae,none
