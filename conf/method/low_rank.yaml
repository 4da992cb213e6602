# @package _global_
# A truncated singular value decomposition of the adjacency matrix.
method:
  _target_: candor.baselines.links.spectral.LowRank
  name: low_rank
  task: links
  rank: [4, 8, 16, 32, 64, 128]  # one value, or several for the validation edges to choose among

calibration: platt
