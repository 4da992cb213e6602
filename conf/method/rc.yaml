# @package _global_
# Feng et al. (2020), on the tabular network of the PLENCH benchmark (Wang et al., 2025). The epochs are our choice.
defaults: [dnpl, _self_]

method:
  name: rc
  task: partial_labels
  network: {hidden: [500], batch_norm: false, activation: relu}
  loss:
    _target_: candor.lightning_modules.partial_labels.label_weights.Rc
  optimizer: {name: adam, weight_decay: 1.0e-5}
  scaling: zscore

trainer:
  max_epochs: 100
