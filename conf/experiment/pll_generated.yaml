title: DNPL+ against DNPL on generated candidate sets
description: Each wrong class joins a set with probability 0.3.
grid:
  - dataset=digits dataset.source=digits,wine,breast_cancer method=dnpl_plus,dnpl seed=0
