# @package _global_
# The floor: the most frequent candidate, whatever the features.
method:
  _target_: candor.baselines.partial_labels.majority.Majority
  name: majority
  task: partial_labels
