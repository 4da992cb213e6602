# @package dataset.generator
# Draws any set that holds the truth, short of all classes, with equal chance.
_target_: candor.readers.partial_labels.candidate_sets.Uniform
by_size: false  # `true` is the variant behind the published figures of Feng et al. (2020).
