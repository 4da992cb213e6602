# @package _global_
# Football players, named by their photograph's caption (Zeng et al., 2013). It has 17,472 rows, 279 features and 171
# classes, and is kept as `pll/Soccer Player.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: soccer
  task: partial_labels
  source: soccer
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: none  # the scaling of the features that DNPL uses here
