# @package _global_
# Zhang et al. (2022), on the network of rc.
defaults: [rc, _self_]

method:
  name: cavl
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Cavl
