# @package _global_
# The recommended method for learning from pixels.
defaults: [dnpl_cnn, _self_]

method:
  name: consistency
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.consistency.ConsistencyLoss

trainer:
  max_epochs: 25
