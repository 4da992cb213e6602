# @package _global_
# For a log: resource allocation on the recent events.
method:
  _target_: candor.baselines.links.recent.Recent
  name: recent_neighbours
  task: links
  score: neighbours
  half_life: 1.0  # in horizons

calibration: platt
