# @package _global_
# Five vanilla models on the same split.
defaults: [vanilla, _self_]

method:
  _target_: candor.lightning_modules.links.sampling.DeepEnsemble
  name: ensemble
  task: links
  members: 5
