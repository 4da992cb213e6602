# @package _global_
# The recommended method for learning from pixels: `dnpl_cnn` with remembered targets, mixup and more augmentation.
defaults: [dnpl_cnn, _self_]

method:
  _target_: candor.lightning_modules.partial_labels.pictures_plus.DnplPlusPictures
  name: dnpl_plus_cnn
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.pictures_plus.SelfTrainingLoss
    memory: 0.6
    temperature: 0.8
    mixed: 0.5
    naive_weight: 1.0
  augmentation: {cutout: 0.42, brightness: 0.2}

trainer:
  max_epochs: 100
