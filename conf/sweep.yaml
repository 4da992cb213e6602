# The name of an experiment that comes with Candor, or the path of your own YAML file.
experiment: null
# Shows the plan and stops.
dry_run: false
# Runs again the jobs whose code has changed. A job's code is its `_target_`s and all that they use, in Candor and in
# your own files. Comments, docstrings, libraries and modules that are found by a computed name do not count.
rerun_stale: false
# Rebuilds the report from the stored records, without data or training. It also works on the folder of a `candor-train
# -m`.
report_only: false
# Creates a Weights & Biases workspace. It needs the extra `dashboard` and a login.
dashboard: false
search:
  # How many settings to draw from each `interval(a,b)`, `tag(log,interval(a,b))`, `int(interval(a,b))` and
  # `choice(...)`. Each combination of the grid's axes gets the same trials.
  trials: null
  # Alone fixes those draws, so a larger `search.trials` only adds new ones.
  seed: 0
report:
  # The test behind the marks ● and ○, which say that the reference is better or worse at 5%. `welch` is the test of the
  # DNPL paper. It treats folds as independent, and so overstates significance. `paired` is the corrected resampled
  # t-test over shared folds, or a paired t-test over seeds for links, with Holm's adjustment.
  test: welch
  # The method that the others are tested against. The default is the first.
  reference: null
  # The metric of the main table, which may be one of your own. The default is `accuracy` or `aupr`. A grid of both
  # tasks takes a list.
  metric: null
  # The names of methods, data sets and metrics in tables and figures, as in `report.names.dnpl=DNPL`. `results.csv` and
  # `splits.csv` keep the plain names.
  names: {}
  # The validation metric by which each fold chooses among settings. It may also be `approximated_accuracy`, `cc_risk`,
  # `accuracy` (which uses true labels) or your own. Validation takes a tenth of each training fold unless you set
  # `dataset.validation_share`.
  select_labels_by: covering_rate
  # The same for links. It may also be `auroc`, `ece`, `brier`, `nll`, `hits_at_100`, `mrr` or your own.
  select_links_by: aupr
