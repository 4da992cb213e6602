# @package _global_
# Logistic regression on structural heuristics and feature similarity.
method:
  _target_: candor.baselines.links.stack.HeuristicStack
  name: heuristic_stack
  task: links
  negatives: 5

calibration: platt
shortlist:
  size: 1000
