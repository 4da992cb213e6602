# @package _global_
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: adamic_adar
  task: links
  score: adamic_adar

calibration: platt
