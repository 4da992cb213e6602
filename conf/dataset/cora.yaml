# @package _global_
# A citation graph from Planetoid (Yang, Cohen and Salakhutdinov, 2016).
defaults: [_self_, /method: eduq_v2]

save_model: true
dataset:
  _target_: candor.datamodules.links.datamodule.PlanetoidDataModule
  name: cora
  task: links
  source: cora
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  validation_share: 0.05
  test_share: 0.1
  decoder: product  # the E-ΔUQ paper's choice here
