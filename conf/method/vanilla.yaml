# @package _global_
# The E-ΔUQ paper's baseline. It gives the encoder, its depth and the decoders; the rest is our choice.
# conf/eduq/ holds each citation graph's rate and dropout, which the eduq_tuning experiment chose.
defaults:
  - _self_
  - optional /eduq: ${dataset}

method:
  _target_: candor.lightning_modules.links.method.DeepLinks
  name: vanilla
  task: links
  network:
    _target_: candor.networks.links.encoder_decoder.EncoderDecoder
    _partial_: true
    encoder: sage  # or gcn, gat, gin
    decoder: ${dataset.decoder}  # product, concat or inner
    width: 64
    layers: 3
    dropout: 0.0
  optimizer:
    _target_: candor.lightning_modules.optimisation.Optimizer
    name: adam
    lr: 0.003
    weight_decay: 0.0
  trainer: ${trainer}

trainer:
  max_epochs: 150
  check_val_every_n_epoch: 10  # for the curve only: the last epoch's model is kept
