# @package _global_
# What every link data set starts from.
save_model: true
calibration: none  # or temperature, platt, isotonic; every run records the metrics of all four
reuse: null  # a finished run's folder, whose model is calibrated or shortlisted instead of fitting again

shortlist:
  size: 0
  per_node: false
  missing_share: ${dataset.test_share}  # on a benchmark, the test edges are what is missing
  pool: 100000
  all_pairs_up_to: 30000

dataset:
  seed: ${seed}
  validation_share: 0.05
  test_share: 0.1
  split_dir: null
  hard_negatives: 0
  decoder: product
