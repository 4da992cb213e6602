# @package _global_
# The options of every link data set.
#
# The edges are split by the seed. A model sees only the training edges, also when it is tested. Each held-out edge has
# one uniformly drawn non-edge. Training draws its non-edges anew in each step and avoids only the training edges, since
# avoiding held-out ones would leak them.
# Writes `model/`.
save_model: true
# `none`, `temperature`, `platt` or `isotonic`, fitted on the validation pairs. Every run records all four, as
# `test/platt/brier` and so on, and this one is reported and saved. These probabilities hold where half of the pairs are
# links; `links.csv` has a calibration of its own.
calibration: none
# A finished run's folder. Its model is calibrated or makes a list, without being trained again.
reuse: null

shortlist:
  # The length of the list: 1,000 for `eduq_plus`, `heuristic_stack` and your own graph, and otherwise 0 for no list. A
  # list for each source or target has ten.
  size: ${list_size:${.per_node},0}
  # `source` or `target` gives `size` rows to each node of that type, or to every node if there is one type. `true`
  # lists each pair once, if it is among the best `size` of either of its nodes.
  per_node: false
  # The share of all true links that is missing. On a benchmark, that is the test share.
  missing_share: ${dataset.test_share}
  # How many pairs each main search retrieves. Only retrieved pairs are scored and can be listed.
  pool: 100000
  # The most nodes for which retrieval looks at all pairs. Beyond that it takes nearby ones.
  all_pairs_up_to: 30000
  # On your own graph, the best heuristic makes the list if it beats the method on the validation edges by more than a
  # standard error. That never happens to a heuristic, nor to `eduq_plus`, which blends the heuristics into its ranker. In
  # a forecast, `eduq_plus` and `heuristic_stack` are blended with such a heuristic.
  best_rule: true
  # Whether nodes with features but no edges are new, with all their links still to find. `auto` takes them for new if
  # there are far more of them than the missing share explains.
  new_nodes: auto
  # At how many earlier dates a forecast is tried. Each costs a fit, but one fit of `eduq_plus` or
  # `heuristic_stack` serves up to nine.
  backtests: 8

dataset:
  seed: ${seed}
  # The share of the edges that is held out to choose settings and to calibrate.
  validation_share: 0.05
  # The share of the edges that is held out to measure.
  test_share: 0.1
  # A folder with a fixed split: `train_pos.txt`, `valid_pos.txt`, `valid_neg.txt`, `test_pos.txt` and `test_neg.txt`,
  # with two node numbers on each line, and optionally `heart_test_samples.npy`.
  split_dir: null
  # How many of HeaRT's hard negatives (Li et al., 2023) to generate for each test edge, such as 500. They give
  # `test/hard_mrr` and `test/hard_hits_at_10`. They differ in part from those in HeaRT's own files, so do not compare
  # figures on the two. They need an undirected graph without times.
  hard_negatives: 0
  # The decoder of the E-ΔUQ methods: `product`, `concat` or `inner`.
  decoder: product
