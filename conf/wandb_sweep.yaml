# A search that Weights & Biases steers: `wandb sweep conf/wandb_sweep.yaml`, then the `wandb agent` that it prints.
project: candor
program: candor.train
method: bayes
run_cap: 20
metric:
  name: optimized_metric
  goal: maximize
parameters:
  method.optimizer.lr: {distribution: log_uniform_values, min: 0.0001, max: 0.1}
  method.optimizer.weight_decay: {distribution: log_uniform_values, min: 0.000001, max: 0.01}
  method.network.dropout: {values: [0.0, 0.2, 0.5]}
command:
  - ${env}
  - python
  - -m
  - ${program}
  - dataset=lost
  - method=dnpl
  - optimized_metric=val/covering_rate
  - ${args_no_hyphens}
