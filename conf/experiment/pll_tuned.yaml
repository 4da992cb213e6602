title: The weaker rivals, tuned
description: >
  Each method tries three scalings with three settings each. Every fold chooses among the nine by the covering rate on a
  tenth of its training rows.
search: {trials: 3}
grid:
  - dataset=lost,msrcv2,birdsong method=rc,lws,cavl,pop,pl_blc,proden_mlp method.scaling=zscore,global,root
    method.optimizer.lr=tag(log,interval(3e-4,1e-2)) method.optimizer.weight_decay=tag(log,interval(1e-5,1e-2))
    method.network.dropout=choice(0,0.2,0.5) method.loss.form=choice(sigmoid,cross_entropy)
  - dataset=lost,msrcv2,birdsong method=pl_knn,ipal,gm_pll,pl_le method.scaling=zscore_unit,sphere,root method.k=5,10,20
  - dataset=lost,msrcv2,birdsong method=clpl method.scaling=zscore_unit,sphere,root method.c=0.1,1,10
  - dataset=lost,msrcv2,birdsong method=cord method.scaling=zscore,global,root method.penalty=0.0003,0.003,0.03
