# @package dataset.generator
_target_: candor.readers.partial_labels.candidate_sets.Controlled
p: 0.7
r: 1
