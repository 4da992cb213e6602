# @package _global_
# Cora-ML with the direction of its citations, under the splits of DirLinkBench (He et al., 2025). The seed picks one.
# The data is from Bojchevski and Günnemann (2018). It has 2,810 nodes, 8,229 edges and 2,879 features, and is not
# downloaded.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.DirLinkBenchDataModule
  name: cora_ml
  task: links
  source: cora_ml
  data_dir: ${data_dir}
  test_share: 0.15  # that of the splits
  decoder: product
