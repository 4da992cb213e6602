# @package dataset.generator
_target_: candor.datamodules.partial_labels.candidate_sets.Coupled
eps: 0.5
