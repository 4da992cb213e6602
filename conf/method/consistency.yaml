# @package _global_
# Consistency training (Wu, Wang and Zhang, 2022) on the network of `dnpl_cnn`.
defaults: [dnpl_cnn, _self_]

method:
  name: consistency
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.consistency.ConsistencyLoss
