# @package _global_
# E-ΔUQ v2 (Trivedi, Koutra and Thiagarajan): anchoring inside the encoder.
defaults: [vanilla, _self_]

method:
  name: eduq_v2
  task: links
  anchoring:
    _target_: candor.networks.anchoring.AnchorSpec
    at: [encoder.convs.1, encoder.convs.2]  # one fit for each; validation AUPR picks
    passes: 10
    mode: shared  # or shuffle; the paper does not say
  rule: shrink  # μ(1 − σ), read on probabilities; or mean, shrink_logit, temper
