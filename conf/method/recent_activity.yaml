# @package _global_
# For a log: the product of the two ends' recent events.
method:
  _target_: candor.baselines.links.recent.Recent
  name: recent_activity
  task: links
  score: activity
  half_life: 1.0  # in horizons

calibration: platt
