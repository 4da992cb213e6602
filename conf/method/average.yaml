# @package _global_
# DNPL's network under the naive loss of Jin and Ghahramani (2002), the DNPL paper's Eq. 1. The paper calls the two
# losses almost identical, but this one spreads probability evenly over the candidates, and DNPL's may put it on any one
# of them.
defaults: [dnpl, _self_]

method:
  name: average
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.losses.AverageLoss
