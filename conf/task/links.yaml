# @package _global_
# What every link data set starts from.
save_model: true
calibration: none  # or temperature, platt, isotonic; every run records the metrics of all four
reuse: null  # a finished run's folder, whose model is calibrated or shortlisted instead of fitting again

shortlist:
  size: ${list_size:${.per_node},0}  # ten for each source or target
  per_node: false  # or true, source, target
  missing_share: ${dataset.test_share}  # on a benchmark, the test edges are what is missing
  pool: 100000
  all_pairs_up_to: 30000
  best_rule: true  # on your own graph, a heuristic makes the list if it wins on the validation edges
  new_nodes: auto  # or true, false: whether nodes with features but no edges have all their links still to find
  backtests: 8  # earlier cutoffs at which the forecast of an event log is tried

dataset:
  seed: ${seed}
  validation_share: 0.05
  test_share: 0.1
  split_dir: null
  hard_negatives: 0
  decoder: product
