# @package dataset.generator
_target_: candor.readers.partial_labels.candidate_sets.Coupled
eps: 0.5
