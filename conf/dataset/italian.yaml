# @package _global_
# Italian words with their possible parts of speech (Zhou, He and Gu, 2018). It has 21,878 rows, 519 features and 90
# classes, and is kept as `pll/Italian.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: italian
  task: partial_labels
  source: italian
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: none  # the scaling of the features that DNPL uses here
