# @package _global_
# PRODEN's loss (Lv et al., 2020) on the network and augmentation of `dnpl_cnn`.
defaults: [dnpl_cnn, _self_]

method:
  name: proden_cnn
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Proden
