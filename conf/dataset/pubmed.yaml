# @package _global_
# A citation graph from Planetoid (Yang, Cohen and Salakhutdinov, 2016). The data is from Namata et al. (2012). It has
# 19,717 nodes, 44,324 edges and 500 features, and is kept in `PubMed/raw/` in `data_dir`.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.PlanetoidDataModule
  name: pubmed
  task: links
  source: pubmed
  data_dir: ${data_dir}
  download: ${download}
  decoder: concat  # the decoder that the E-ΔUQ paper uses here
