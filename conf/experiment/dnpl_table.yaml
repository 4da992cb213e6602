title: DNPL's Table 1
description: As in the paper, DNPL gets five repeats of 10-fold cross-validation and each rival one.
grid:
  - dataset=lost,msrcv2,soccer,yahoo method=dnpl seed=range(5)
  - dataset=lost,msrcv2,soccer,yahoo method=clpl,cord,ecoc,gm_pll,ipal,pl_blc,pl_le,pl_knn,proden,sdim,sure seed=0
