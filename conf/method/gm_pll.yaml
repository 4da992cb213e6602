# @package _global_
# In the style of Lyu et al. (2019), with a graph of ten neighbours, no factor for class frequency, and IPAL's
# prediction.
method:
  _target_: candor.baselines.partial_labels.instance_based.GmPll
  name: gm_pll
  task: partial_labels
  scaling: zscore_unit
  k: 10
  rounds: 20
