# @package dataset.generator
_target_: candor.readers.partial_labels.candidate_sets.Uniform
by_size: false
