# @package _global_
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: degree_product
  task: links
  score: degree_product

calibration: platt
