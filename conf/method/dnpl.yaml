# @package _global_
# DNPL, from Seo and Huh, "On the Power of Deep but Naive Partial Label Learning" (ICASSP 2021). Its loss is −log p(S),
# the paper's Eq. 2 and 3, where p(S) is the probability of the row's candidates together.
#
# What the paper leaves open follows its authors' code: batches of 128 without an incomplete last one, 200 epochs, and
# the last epoch's model. Only the hidden layers are normalised. Yogi has ε = 0.001, and both its moments start at 1e-6.
# Features are raw, except z-scores for BirdSong and the embedded data.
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
