# @package _global_
# Adds the next class with probability `q`.
generator:
  q: 0.5  # The chance that the next class joins.
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Pair
    q: ${generator.q}
    miss_rate: ${generator.miss_rate}
