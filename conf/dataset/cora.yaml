# @package _global_
# A citation graph from Planetoid (Yang, Cohen and Salakhutdinov, 2016). The data is from Sen et al. (2008). It has
# 2,708 nodes, 5,278 edges and 1,433 features, and is kept in `Cora/raw/` in `data_dir`.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.PlanetoidDataModule
  name: cora
  task: links
  source: cora
  data_dir: ${data_dir}
  download: ${download}
  decoder: product  # the decoder that the E-ΔUQ paper uses here
