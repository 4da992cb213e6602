# @package dataset.generator
_target_: candor.datamodules.partial_labels.candidate_sets.Flip
q: 0.3
at_least_one: false
