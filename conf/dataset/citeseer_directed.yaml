# @package _global_
# CiteSeer with the direction of its citations, under the splits of DirLinkBench (He et al., 2025). The seed picks one.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.DirLinkBenchDataModule
  name: citeseer_directed
  task: links
  source: citeseer
  data_dir: ${data_dir}
  test_share: 0.15  # that of the splits
  decoder: product
