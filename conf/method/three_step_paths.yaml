# @package _global_
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: three_step_paths
  task: links
  score: three_step_paths

calibration: platt
