# @package _global_
# CiteSeer with the direction of its citations, under the splits of DirLinkBench (He et al., 2025). The seed picks one.
# The data is from Bojchevski and Günnemann (2018). It has 2,110 nodes, 3,705 edges and 3,703 features, and is not
# downloaded.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.DirLinkBenchDataModule
  name: citeseer_directed
  task: links
  source: citeseer
  data_dir: ${data_dir}
  test_share: 0.15  # that of the splits
  decoder: product
