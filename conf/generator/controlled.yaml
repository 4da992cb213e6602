# @package _global_
# Adds `r` random classes to a share `p` of the rows.
generator:
  p: 0.7  # The share of the rows that get wrong classes.
  r: 1  # How many each of them gets.
  miss_rate: null  # The share of sets that lack the true class.

dataset:
  generator:
    _target_: candor.readers.partial_labels.candidate_sets.Controlled
    p: ${generator.p}
    r: ${generator.r}
    miss_rate: ${generator.miss_rate}
