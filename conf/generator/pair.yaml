# @package dataset.generator
# Adds the next class with probability `q`.
_target_: candor.readers.partial_labels.candidate_sets.Pair
q: 0.5
