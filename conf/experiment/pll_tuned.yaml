title: The weaker rivals, tuned
description: >
  Each rival tries three scalings with three settings each, its default among them. Every fold chooses among the nine by
  the covering rate on a tenth of its training rows. dnpl_plus has no search, and gives up the same tenth.
report: {reference: dnpl_plus}
grid:
  - dataset=lost,msrcv2,birdsong method=dnpl_plus
  # The networks: their defaults, then held back by dropout and weight decay, mildly and strongly.
  - dataset=lost,msrcv2,birdsong method=rc,lws,cavl,pop,pl_blc,proden_mlp method.scaling=zscore,global,root
  - dataset=lost,msrcv2,birdsong method=rc,lws,cavl,pop,pl_blc,proden_mlp method.scaling=zscore,global,root
    method.network.dropout=0.5 method.optimizer.weight_decay=0.0003 method.loss.form=cross_entropy
  - dataset=lost,msrcv2,birdsong method=rc,lws,cavl,pop,pl_blc,proden_mlp method.scaling=zscore,global,root
    method.network.dropout=0.8 method.optimizer.weight_decay=0.001 method.optimizer.lr=0.003 method.loss.form=cross_entropy
  - dataset=lost,msrcv2,birdsong method=pl_knn method.scaling=none,zscore_unit,root method.k=5,10,20
  - dataset=lost,msrcv2,birdsong method=ipal method.scaling=unit,zscore_unit,root method.k=5,10,20
  - dataset=lost,msrcv2,birdsong method=pl_le method.scaling=zscore,sphere,root method.k=5,10,20
  - dataset=lost,msrcv2,birdsong method=gm_pll method.scaling=zscore_unit,sphere,root method.k=5,10,20
  - dataset=lost,msrcv2,birdsong method=clpl method.scaling=zscore_unit,sphere,root method.c=0.1,1,10
  - dataset=lost,msrcv2,birdsong method=cord method.scaling=zscore,global,root method.penalty=0.0003,0.003,0.03
