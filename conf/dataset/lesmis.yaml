# @package _global_
# 77 characters of Les Misérables (Knuth, 1993). Embedded, without features.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.LesMiserablesDataModule
  name: lesmis
  task: links
