# @package _global_
# EASE (Steck, 2019).
method:
  _target_: candor.baselines.links.spectral.Ease
  name: ease
  task: links
  ridge: [3, 10, 30, 100, 300]  # λ: one value, or several for the validation edges to choose among
  exact_up_to: 10000  # nodes, on the smaller side if there are two; beyond that, the leading singular vectors

calibration: platt
