title: E-ΔUQ's Table 2
description: Ten seeded 85/5/10 edge splits of each citation graph.
grid:
  - dataset=cora,citeseer,pubmed method=vanilla,eduq_v1,eduq_v2,eduq_v3 seed=range(10)
