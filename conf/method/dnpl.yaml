# @package _global_
# Seo and Huh (2021). The paper leaves the batch size, epochs and scaling open; these are its code's.
method:
  _target_: candor.lightning_modules.partial_labels.method.DeepPartialLabels
  name: dnpl
  task: partial_labels
  network:
    _target_: candor.networks.mlp.MLP
    _partial_: true
    hidden: [512, 256]
    batch_norm: true
    activation: elu
    dropout: 0.0
  loss:
    _target_: candor.lightning_modules.partial_labels.losses.DeepNaiveLoss
    _partial_: true
  optimizer:
    _target_: candor.lightning_modules.optimisation.Optimizer
    name: yogi
    lr: 0.001
    weight_decay: 0.0
  scaling: ${dataset.scaling}
  batch_size: 128
  trainer: ${trainer}

trainer:
  max_epochs: 200
