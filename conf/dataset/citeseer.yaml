# @package _global_
# A citation graph from Planetoid (Yang, Cohen and Salakhutdinov, 2016). The data is from Sen et al. (2008). It has
# 3,327 nodes, 4,552 edges and 3,703 features, and is kept in `CiteSeer/raw/` in `data_dir`.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.PlanetoidDataModule
  name: citeseer
  task: links
  source: citeseer
  data_dir: ${data_dir}
  download: ${download}
  decoder: concat  # the decoder that the E-ΔUQ paper uses here
