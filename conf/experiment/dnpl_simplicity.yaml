title: Are networks fitted to true candidate sets simpler?
description: DNPL's explanation of its own success, put to a test. Five repeats, each holding out 20% of the rows.
grid:
  - dataset=lost,msrcv2 method=dnpl seed=range(5) probe=simplicity dataset.folds=5 dataset.max_folds=1
