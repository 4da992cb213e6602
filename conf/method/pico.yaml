# @package _global_
# PiCO (Wang et al., 2022) on the network of `dnpl_cnn`. The paper trains for 800 epochs, with a momentum of 0.999 and a
# target momentum of [0.95, 0.8]. A short fit needs both to be lower.
defaults: [dnpl_cnn, _self_]

method:
  name: pico
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.pico.Pico
    weight: 0.5
    queue: 8192
    momentum: 0.99
    target_momentum: [0.7, 0.5]
    warm_up: 1
