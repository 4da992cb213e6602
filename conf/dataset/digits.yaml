# @package _global_
# scikit-learn's embedded handwritten digits, with generated candidate sets.
defaults: [_self_, /generator: flip, /method: dnpl_plus]

dataset:
  _target_: candor.datamodules.partial_labels.datamodule.GeneratedSetsDataModule
  name: ${.source}
  task: partial_labels
  source: digits  # or wine, breast_cancer
  imbalance: null  # 20 gives a long tail, whose last class keeps a twentieth of its rows
  seed: ${seed}
  folds: 10
  max_folds: null
  validation_share: 0.0
  train_share: 1.0
  scaling: zscore  # the scaling of the features, for the methods that leave it to the data set
