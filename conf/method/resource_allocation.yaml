# @package _global_
# The sum of 1 / degree over a pair's common neighbours.
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: resource_allocation
  task: links
  score: resource_allocation

calibration: platt
