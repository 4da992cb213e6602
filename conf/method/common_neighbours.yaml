# @package _global_
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: common_neighbours
  task: links
  score: common_neighbours

calibration: platt
