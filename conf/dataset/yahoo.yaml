# @package _global_
# Faces in news photographs, named by the caption (Guillaumin, Verbeek and Schmid, 2010). It has 22,991 rows, 163
# features and 219 classes, and is kept as `pll/Yahoo! News.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: yahoo
  task: partial_labels
  source: yahoo
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: none  # the scaling of the features that DNPL uses here
