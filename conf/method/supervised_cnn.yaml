# @package _global_
# A ceiling, not a rival: `dnpl_cnn` trained on the true labels.
defaults: [dnpl_cnn, _self_]

method:
  name: supervised_cnn
  task: partial_labels
  _target_: candor.lightning_modules.partial_labels.pictures.SupervisedPictures
