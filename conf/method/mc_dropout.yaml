# @package _global_
# Vanilla, trained with dropout that stays on at inference.
defaults: [vanilla, _self_]

method:
  _target_: candor.lightning_modules.links.sampling.McDropout
  name: mc_dropout
  task: links
  network:
    dropout: 0.5
  passes: 10
