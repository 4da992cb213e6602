title: Does σ know when the graph has changed?
description: Calibration and doubt under corrupted features, removed edges and an unseen class of nodes.
grid:
  - dataset=cora,citeseer method=vanilla,eduq_v1,eduq_v2,eduq_v3,mc_dropout,ensemble seed=range(5)
    probe=shift shortlist.size=0
  - dataset=cora,citeseer method=eduq_plus method.ranker=null seed=range(5) probe=shift shortlist.size=0
