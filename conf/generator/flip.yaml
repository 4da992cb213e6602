# @package dataset.generator
_target_: candor.readers.partial_labels.candidate_sets.Flip
q: 0.3
at_least_one: false
