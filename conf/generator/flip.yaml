# @package dataset.generator
# Adds each wrong class with probability `q`.
_target_: candor.readers.partial_labels.candidate_sets.Flip
q: 0.3  # The chance of each wrong class.
at_least_one: false  # Whether every set gets a wrong class.
