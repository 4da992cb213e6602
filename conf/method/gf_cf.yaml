# @package _global_
# GF-CF (Shen et al., 2021).
method:
  _target_: candor.baselines.links.spectral.GfCf
  name: gf_cf
  task: links
  weight: [0, 0.3, 1]  # of the low-pass filter
  rank: [16, 64, 256]

calibration: platt
