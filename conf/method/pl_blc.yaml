# @package _global_
# In the style of Yan and Guo (2020), on a network of their size. Every constant is our choice.
defaults: [rc, _self_]

method:
  name: pl_blc
  task: partial_labels
  loss:
    _target_: candor.lightning_modules.partial_labels.batch_correction.BatchLabelCorrection
    most_trust: 0.9
    mixup: 0.5
    teacher_decay: 0.99
    temperature: 0.5
    teacher_weight: 0.1
  network: {hidden: [512, 256]}
