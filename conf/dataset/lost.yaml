# @package _global_
# Faces from a television series, named by its screenplay (Cour, Sapp and Taskar, 2011). It has 1,122 rows, 108 features
# and 16 classes, and is kept as `pll/lost.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: lost
  task: partial_labels
  source: lost
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: none  # the scaling of the features that DNPL uses here
