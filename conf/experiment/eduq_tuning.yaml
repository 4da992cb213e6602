title: The settings that the E-ΔUQ paper leaves open
description: >
  Read the table of settings tried, which holds validation figures only. Each graph takes the rate and dropout with the
  lowest Brier score, averaged over the methods. The two leading settings get further seeds.
report: {select_links_by: brier}
grid:
  - dataset=cora,citeseer method=vanilla,eduq_v1,eduq_v2 seed=0,1 save_model=false
    method.optimizer.lr=0.003,0.01 method.network.dropout=0,0.2,0.5
  - dataset=pubmed method=vanilla,eduq_v1,eduq_v2 seed=0 save_model=false
    method.optimizer.lr=0.003,0.01 method.network.dropout=0,0.2,0.5
  - dataset=cora,citeseer method=vanilla,eduq_v1,eduq_v2 seed=2,3 save_model=false
    method.optimizer.lr=0.003,0.01 method.network.dropout=0.5
  - dataset=pubmed method=vanilla,eduq_v1,eduq_v2 seed=1 save_model=false
    method.optimizer.lr=0.003,0.01 method.network.dropout=0.5
  - dataset=cora,citeseer method=eduq_v3 seed=0,1 save_model=false method.optimizer.lr=0.003 method.network.dropout=0
    method.pretraining.hide=entries,rows method.pretraining.lr=0.001,0.01 method.pretraining.epochs=50
