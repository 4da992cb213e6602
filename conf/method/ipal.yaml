# @package _global_
# Zhang and Yu (2015).
method:
  _target_: candor.baselines.partial_labels.instance_based.Ipal
  name: ipal
  task: partial_labels
  scaling: unit
  k: 10
  alpha: 0.95
  rounds: 100
