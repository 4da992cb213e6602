# @package _global_
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: resource_allocation
  task: links
  score: resource_allocation

calibration: platt
