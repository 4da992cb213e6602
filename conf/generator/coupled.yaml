# @package _global_
# Adds one class: the next with probability `eps`, and otherwise another.
generator:
  eps: 0.5  # The chance that the wrong class is the next one.
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Coupled
    eps: ${generator.eps}
    miss_rate: ${generator.miss_rate}
