# @package _global_
# Gradient boosting on the heuristics and on feature similarity.
method:
  _target_: candor.baselines.links.stack.HeuristicStack
  name: heuristic_stack
  task: links
  negatives: 5
  trees: 120  # 0 leaves a logistic regression
  rounds: 10

calibration: platt
shortlist:
  size: ${list_size:${.per_node},1000}
