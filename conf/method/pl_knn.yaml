# @package _global_
# Hüllermeier and Beringer (2006).
method:
  _target_: candor.baselines.partial_labels.instance_based.PlKnn
  name: pl_knn
  task: partial_labels
  scaling: none
  k: 10
