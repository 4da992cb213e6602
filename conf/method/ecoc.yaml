# @package _global_
# Zhang, Yu and Tang (2017). The decoding is re-implemented, and the SVM's settings are our choice.
method:
  _target_: candor.baselines.partial_labels.ecoc.Ecoc
  name: ecoc
  task: partial_labels
  scaling: zscore_unit
  c: 10.0
