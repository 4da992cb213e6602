title: What each ingredient of E-ΔUQ+ adds
description: The first removes the ranker, and each further row one part of the network too. The table of Brier scores shows what the calibrator and σ add.
report: {reference: eduq_plus, test: paired}
grid:
  - dataset=cora,citeseer method=eduq_plus seed=range(5) shortlist.size=0
  - dataset=cora,citeseer method=eduq_plus seed=range(5) shortlist.size=0
    method.ranker=null method.name=network_alone
  - dataset=cora,citeseer method=eduq_plus seed=range(5) shortlist.size=0
    method.ranker=null method.name=no_anchoring method.anchoring=null
  - dataset=cora,citeseer method=eduq_plus seed=range(5) shortlist.size=0
    method.ranker=null method.name=no_target_hiding method.batching.hide_targets=false
  - dataset=cora,citeseer method=eduq_plus seed=range(5) shortlist.size=0
    method.ranker=null method.name=no_pair_features method.network.pair_features=false
