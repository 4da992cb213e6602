# @package method.optimizer
lr: 0.1
weight_decay: 1.0e-4
