# @package _global_
# Adds each wrong class with probability `q`.
generator:
  q: 0.3  # The chance of each wrong class.
  at_least_one: false  # Whether every set gets a wrong class.
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Flip
    q: ${generator.q}
    at_least_one: ${generator.at_least_one}
    miss_rate: ${generator.miss_rate}
