# @package _global_
# The sum of 1 / √(d_a d_b) over the paths u-a-b-v, where d is a degree (Kovács et al., 2019).
method:
  _target_: candor.baselines.links.heuristics.Heuristic
  name: three_step_paths
  task: links
  score: three_step_paths

calibration: platt
