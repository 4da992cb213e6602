# @package dataset.generator
_target_: candor.readers.partial_labels.candidate_sets.Pair
q: 0.5
