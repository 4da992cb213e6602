# @package _global_
# The sum of 1 / ln(degree) over a pair's common neighbours.
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: adamic_adar
  task: links
  score: adamic_adar

calibration: platt
