# @package _global_
# A re-implementation of Feng and An (IJCAI 2019).
method:
  _target_: candor.baselines.partial_labels.self_training.Sdim
  name: sdim
  task: partial_labels
  scaling: zscore
  reward: 0.3
  ridge: 0.05
  rounds: 50
