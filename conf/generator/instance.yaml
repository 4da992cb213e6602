# @package _global_
# Adds the wrong classes that a row resembles, in the eyes of a small network that knows the true labels.
generator:
  q: 0.4  # The mean chance of a wrong class.
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Instance
    q: ${generator.q}
    miss_rate: ${generator.miss_rate}
