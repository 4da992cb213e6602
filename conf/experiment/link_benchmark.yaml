title: Every link method on the same splits
description: Ten seeds, and three on PubMed for all but the paper's methods. The slow ones get three, and one on PubMed.
report: {reference: eduq_plus, test: paired}
grid:
  - dataset=cora,citeseer method=eduq_plus,heuristic_stack,common_neighbours,adamic_adar,resource_allocation seed=range(10)
  - dataset=pubmed method=eduq_plus,heuristic_stack,common_neighbours,adamic_adar,resource_allocation seed=range(3)
  - dataset=cora,citeseer,pubmed method=vanilla,eduq_v1,eduq_v2,eduq_v3 seed=range(10)
  - dataset=cora,citeseer method=ncn,ensemble,mc_dropout seed=range(3)
  - dataset=pubmed method=ncn,ensemble,mc_dropout seed=0
