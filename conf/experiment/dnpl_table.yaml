title: DNPL's Table 1
description: Five repeats of 10-fold cross-validation on the paper's four data sets.
grid:
  - dataset=lost,msrcv2,soccer,yahoo method=dnpl seed=range(5)
