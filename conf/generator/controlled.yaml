# @package dataset.generator
# Adds `r` random classes to a share `p` of the rows.
_target_: candor.readers.partial_labels.candidate_sets.Controlled
p: 0.7
r: 1
