# @package _global_
# 70,000 grey pictures of clothes in ten classes (Xiao, Rasul and Vollgraf, 2017), with generated candidate sets.
defaults: [_self_, /generator: flip, /method: dnpl_plus_cnn]

dataset:
  _target_: candor.datamodules.partial_labels.pictures.PictureDataModule
  name: ${.source}
  task: partial_labels
  source: fashion_mnist
  # Use only this many of the training pictures, drawn by the seed. All official test pictures stay.
  train_rows: null
  # Whether a mirror image keeps its class. If so, the picture methods train on mirror images too.
  mirror: true
  data_dir: ${data_dir}
  download: ${download}
  seed: ${seed}
  validation_share: 0.0
  scaling: global
