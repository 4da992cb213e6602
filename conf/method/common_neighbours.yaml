# @package _global_
# The number of a pair's common neighbours.
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: common_neighbours
  task: links
  score: common_neighbours

calibration: platt
