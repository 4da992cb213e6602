# @package _global_
# Your own table with ambiguous labels: CSV, TSV, Excel, Parquet, JSON, ARFF, .npz or MATLAB.
defaults: [_self_, /generator: null, /method: dnpl_plus]

save_model: true
dataset:
  _target_: candor.datamodules.partial_labels.table.TableDataModule
  name: ${stem:${.path}}
  task: partial_labels
  path: ???
  candidates: null  # one column of sets; or yes-or-no columns or people's votes, as a list or a pattern such as is_*
  id: null  # a column named id, else the row number
  annotator: null  # who voted, in a table with one row for each vote
  label: null  # true labels, where known; they measure and calibrate but never train
  checked: null  # a filled-in to_check.csv
  group: null  # rows with the same value stay in one fold
  features: null  # all other columns
  ignore: []
  categorical: []  # columns to read as categories although they look like numbers or free text
  empty_sets: error  # or drop, unlabelled
  # Found from the file unless given:
  separator: null  # a character, or tab, comma, semicolon, pipe, space
  candidate_separator: null  # the same, or slash
  decimal: null  # point or comma
  encoding: null
  sheet: null
  seed: ${seed}
  folds: 10
  validation_share: 0.0
  scaling: zscore
