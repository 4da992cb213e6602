# @package _global_
# Xu et al. (2023), on the network of rc.
defaults: [rc, _self_]

method:
  name: pop
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Pop
    window: 5
    warm_up: 20
    threshold: 0.001
    growth: 0.001
