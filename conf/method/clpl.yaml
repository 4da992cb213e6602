# @package _global_
# Cour, Sapp and Taskar (2011).
method:
  _target_: candor.baselines.partial_labels.linear.Clpl
  name: clpl
  task: partial_labels
  scaling: zscore_unit
  c: 1.0
  iterations: 200
