# @package _global_
# Bird syllables, labelled with the species in their recording (Briggs, Fern and Raich, 2012). It has 4,998 rows, 38
# features and 13 classes, and is kept as `pll/BirdSong.mat` in `data_dir`.
defaults: [_self_, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.BenchmarkDataModule
  name: birdsong
  task: partial_labels
  source: birdsong
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  empty_sets: error
  scaling: zscore  # the scaling of the features that DNPL uses here
