# @package _global_
# Neural common neighbours (Wang, Yang and Zhang, 2024), with its authors' settings for Cora.
# conf/ncn/ holds theirs for CiteSeer and PubMed.
defaults:
  - _self_
  - optional /ncn: ${dataset}

method:
  _target_: candor.lightning_modules.links.method.DeepLinks
  name: ncn
  task: links
  network:
    _target_: candor.networks.links.ncn.Ncn
    _partial_: true
    width: 256
    input_dropout: 0.7
    projection_dropout: 0.05
    output_dropout: 0.3
    edge_dropout: 0.4
    block_dropout: 0.05
    head_blocks: 1
  batching:
    _target_: candor.datamodules.links.batches.Batching
    steps: 3  # at least, so that hiding a batch leaves a small graph some edges
    size: 1152
    hide_targets: true
  optimizer:
    _target_: candor.lightning_modules.optimisation.Optimizer
    name: adam
    lr: 0.0024
    lr_of: {encoder: 0.0043}
  keep_best: hits_at_100
  trainer: ${trainer}

trainer:
  max_epochs: 100
