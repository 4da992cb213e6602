# @package _global_
# A reference, not a rival: the network of rc, trained on the true labels.
defaults: [rc, _self_]

method:
  _target_: candor.lightning_modules.partial_labels.method.Supervised
  name: supervised
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.losses.DeepNaiveLoss
