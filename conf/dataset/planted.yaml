# @package _global_
# A generated graph with communities and features.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.PlantedDataModule
  name: planted
  task: links
  nodes: 2000
  edges: 8000
  communities: 40
  features: 200
  mixing: 0.1
  hubs: 0
  hub_degree: 100
  graph_seed: 0
