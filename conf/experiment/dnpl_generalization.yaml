title: DNPL's Figure 1, and its theory
description: Ten repeats, each with one test set of 10% and nested shares of the other rows to train on.
grid:
  - dataset=lost,msrcv2,soccer,yahoo method=dnpl seed=range(10)
    probe=generalization dataset.max_folds=1 dataset.train_share=0.1,0.25,0.5,0.75,1.0
