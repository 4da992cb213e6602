# @package _global_
# 70,000 handwritten digits (LeCun et al., 1998), with generated candidate sets.
defaults: [fashion_mnist, _self_]

dataset:
  task: partial_labels
  source: mnist
  mirror: false
