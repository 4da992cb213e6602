# @package _global_
# E-ΔUQ v2: `vanilla` with anchoring inside the encoder. Training takes a fresh permutation of the nodes as anchors in
# every step, without gradient. Inference takes ten saved nodes, each shared by all nodes for one pass. μ and σ are
# those of the probabilities, so μ(1 − σ) can only lower one.
defaults: [vanilla, _self_]

method:
  name: eduq_v2
  task: links
  anchoring:
    _target_: candor.networks.anchoring.AnchorSpec
    # Each layer after the first, as [encoder.convs.1, encoder.convs.2]. One fit for each; validation AUPR picks.
    at: ${inner_layers:${oc.select:method.network.layers,3}}
    passes: 10
    mode: shared  # or shuffle; the paper does not say
  rule: shrink  # μ(1 − σ), read on probabilities; or mean, shrink_logit, temper
