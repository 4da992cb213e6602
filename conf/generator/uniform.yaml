# @package _global_
# Draws any set that holds the truth, short of all classes, with equal chance.
generator:
  by_size: false  # `true` is the variant behind the published figures of Feng et al. (2020).
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Uniform
    by_size: ${generator.by_size}
    miss_rate: ${generator.miss_rate}
