# @package _global_
# 77 characters of Les Misérables (Knuth, 1993). Embedded, without features.
defaults: [_self_, /method: eduq_v2]

save_model: true
dataset:
  _target_: candor.datamodules.links.datamodule.LesMiserablesDataModule
  name: lesmis
  task: links
  seed: ${seed}
  validation_share: 0.05
  test_share: 0.1
  decoder: product
