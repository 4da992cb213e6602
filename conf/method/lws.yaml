# @package _global_
# Wen et al. (2021), on the network of rc.
defaults: [rc, _self_]

method:
  name: lws
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Lws
    beta: 2.0
    form: sigmoid  # or cross_entropy
