# @package _global_
# A polynomial graph filter, after ChebyCF (Kim et al., 2025).
method:
  _target_: candor.baselines.links.spectral.Chebyshev
  name: chebyshev
  task: links
  order: 8
  flatness: [1, 1.5, 4]  # 1 is a linear filter
  power: [0, 0.2, 0.4]  # of the degrees
  weight: [0, 0.3]  # of the low-pass filter
  rank: [64, 256]

calibration: platt
