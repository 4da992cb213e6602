# @package _global_
# Feng and An (AAAI 2019).
method:
  _target_: candor.baselines.partial_labels.self_training.Sure
  name: sure
  task: partial_labels
  scaling: zscore
  reward: 0.3
  ridge: 0.05
  rounds: 50
