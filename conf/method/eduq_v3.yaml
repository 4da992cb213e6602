# @package _global_
# E-ΔUQ v3: v2 after pretraining by attribute masking, whose settings the paper leaves open. The loss is the squared
# error on the hidden entries. The paper's formula leaves those entries visible, and we follow its prose.
defaults: [eduq_v2, _self_]

method:
  name: eduq_v3
  task: links
  pretraining:
    _target_: candor.lightning_modules.links.pretraining.AttributeMasking
    epochs: 50
    rate: 0.15
    hide: entries  # or rows
    lr: 0.001  # with `hide`, chosen on validation edges by the eduq_tuning experiment
