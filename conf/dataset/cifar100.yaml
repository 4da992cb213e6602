# @package _global_
# 60,000 small colour photographs in 100 classes (Krizhevsky, 2009), with generated candidate sets.
defaults: [fashion_mnist, _self_]

dataset:
  task: partial_labels
  source: cifar100
