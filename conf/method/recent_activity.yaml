# @package _global_
# For an event log: the product of the two endpoints' recent events.
method:
  _target_: candor.baselines.links.recent.Recent
  name: recent_activity
  task: links
  score: activity
  half_life: 1.0  # in horizons

calibration: platt
