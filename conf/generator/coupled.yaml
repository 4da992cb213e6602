# @package dataset.generator
# Adds one class: the next with probability `eps`, and otherwise another.
_target_: candor.readers.partial_labels.candidate_sets.Coupled
eps: 0.5
