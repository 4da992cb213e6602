# @package _global_
# DNPL's loss on a network that learns from the pixels of augmented pictures.
defaults: [/network: cnn, _self_]

method:
  _target_: candor.lightning_modules.partial_labels.pictures.DeepPictures
  name: dnpl_cnn
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.losses.DeepNaiveLoss
    _partial_: true
  augmentation:
    _target_: candor.networks.augmentation.Augmentation
    shift: 0.04
    mirror: ${oc.select:dataset.mirror,null}
    cutout: 0.0
    brightness: 0.0
  optimizer:
    _target_: candor.lightning_modules.optimisation.Optimizer
    name: adamw
    lr: 0.004
    weight_decay: 0.15
    schedule: one_cycle
  batch_size: 128
  trainer: ${trainer}

trainer:
  max_epochs: 20
