# @package _global_
# PRODEN's loss on the network of rc.
defaults: [rc, _self_]

method:
  name: proden_mlp
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Proden
