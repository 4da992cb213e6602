# @package method.optimizer
lr: 0.1
weight_decay: 0.001
