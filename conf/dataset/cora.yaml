# @package _global_
# A citation graph from Planetoid (Yang, Cohen and Salakhutdinov, 2016).
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.PlanetoidDataModule
  name: cora
  task: links
  source: cora
  data_dir: ${data_dir}
  download: ${download}
  decoder: product  # the E-ΔUQ paper's choice here
