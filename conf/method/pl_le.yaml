# @package _global_
# A re-implementation of Xu, Lv and Geng (2019).
method:
  _target_: candor.baselines.partial_labels.pl_le.PlLe
  name: pl_le
  task: partial_labels
  scaling: zscore
  k: 20
  smoothness: 0.01
  c1: 1.0
  c2: 1.0
