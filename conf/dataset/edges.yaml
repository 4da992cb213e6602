# @package _global_
# Your own graph.
defaults: [/task/links, _self_, /method: eduq_plus]

shortlist:
  size: 1000
  missing_share: 0.1

dataset:
  _target_: candor.datamodules.links.datamodule.EdgesDataModule
  name: ${stem:${.path}}
  task: links
  path: ???
  benchmark: false  # true checks the shortlist against the test edges, rather than list new links
