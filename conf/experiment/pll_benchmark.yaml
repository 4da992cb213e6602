title: Every partial-label method
description: Three repeats of 10-fold cross-validation for DNPL+, and one for each other method.
report: {reference: dnpl_plus}
grid:
  - dataset=lost,msrcv2,birdsong method=dnpl_plus seed=range(3)
  - dataset=lost,msrcv2,birdsong method=dnpl,clpl,cord,ecoc,gm_pll,ipal,pl_blc,pl_le,pl_knn,proden,sdim,sure seed=0
  - dataset=lost,msrcv2,birdsong method=dnpl_balanced,average,rc,lws,cavl,pop,majority,supervised seed=0
