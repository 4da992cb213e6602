experiment: null  # a shipped name, or the path of a YAML file
dry_run: false  # show the plan and stop
rerun_stale: false  # run again the jobs that another version of the code finished
report_only: false  # rebuild the report from the stored records
dashboard: false  # create the Weights & Biases dashboard; needs the `dashboard` extra and a login
search:
  trials: null  # how many settings to draw from each interval(...), tag(log,interval(...)) and choice(...)
  seed: 0  # of those draws
report:
  test: welch  # or paired
  reference: null  # the method that the others are tested against; the first by default
  metric: null  # that of the main table, such as one of your own; accuracy or aupr by default
  names: {}  # display names of methods, data sets and metrics, as +report.names.dnpl=DNPL
  select_labels_by: covering_rate  # or approximated_accuracy, cc_risk, accuracy (which uses true labels), your own
  select_links_by: aupr  # or auroc, ece, brier, nll, hits_at_100, mrr, your own
