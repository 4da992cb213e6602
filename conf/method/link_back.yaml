# @package _global_
# For a directed graph: u will link to v if v links to u.
method:
  _target_: candor.baselines.links.heuristics.LinkBack
  name: link_back
  task: links

calibration: platt
