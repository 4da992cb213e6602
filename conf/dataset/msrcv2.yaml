# @package _global_
# Image segments, labelled with the objects in their image (Liu and Dietterich, 2012). It has 1,758 rows, 48 features
# and 23 classes, and is kept as `pll/MSRCv2.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: msrcv2
  task: partial_labels
  source: msrcv2
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: none  # the scaling of the features that DNPL uses here
