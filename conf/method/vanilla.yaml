# @package _global_
# The baseline of Trivedi, Koutra and Thiagarajan, "On Estimating Link Prediction Uncertainty Using Stochastic
# Centering" (E-ΔUQ). The paper gives the encoder, its depth and the decoders, and the rest is our choice. Each citation
# graph has its own rate and dropout in `conf/eduq/`, which `experiment=eduq_tuning` chose.
#
# The paper's "dot product" decoder is read as MLP(z_u ⊙ z_v), since v1 needs a learned decoder; `inner` is the literal
# reading. The `concat` decoder takes a random order in training, and averages both orders at inference.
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
