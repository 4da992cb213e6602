title: DNPL+ against DNPL on generated candidate sets
description: Each wrong class joins a set with probability 0.3. Wine has only 178 rows, so it gets three repeats.
grid:
  - dataset=digits dataset.source=digits,breast_cancer method=dnpl_plus,dnpl seed=0
  - dataset=digits dataset.source=wine method=dnpl_plus,dnpl seed=range(3)
  - dataset=digits dataset.imbalance=20 method=dnpl_plus,dnpl seed=0
