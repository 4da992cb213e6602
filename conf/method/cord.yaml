# @package _global_
# A re-implementation of Tang and Zhang (2017). The penalty and iterations are our choice.
method:
  _target_: candor.baselines.partial_labels.linear.Cord
  name: cord
  task: partial_labels
  scaling: zscore
  rounds: 10
  beta: 0.5
  penalty: 0.003
  iterations: 60
