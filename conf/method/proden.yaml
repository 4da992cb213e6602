# @package _global_
# Lv et al. (2020) as they ran it on real data: a linear model, with the settings in conf/proden/ for each benchmark.
defaults:
  - proden_mlp
  - _self_
  - optional /proden: ${dataset}

method:
  name: proden
  task: partial_labels
  network: {hidden: []}
  optimizer: {name: sgd, lr: 0.01, weight_decay: 1.0e-4}
  batch_size: 100

trainer:
  max_epochs: 500
