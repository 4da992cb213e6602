# @package _global_
# DNPL's network under the naive loss of Jin and Ghahramani (2002), the paper's Eq. 1.
defaults: [dnpl, _self_]

method:
  name: average
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.losses.AverageLoss
