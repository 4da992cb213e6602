# @package _global_
# PiCO (Wang et al., 2022).
defaults: [dnpl_cnn, _self_]

method:
  name: pico
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.pico.Pico
    weight: 0.5
    queue: 8192
    momentum: 0.999
    target_momentum: [0.95, 0.8]
    warm_up: 1
