# @package _global_
# The product of the two nodes' degrees.
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: degree_product
  task: links
  score: degree_product

calibration: platt
