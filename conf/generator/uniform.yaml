# @package dataset.generator
_target_: candor.datamodules.partial_labels.candidate_sets.Uniform
by_size: false
