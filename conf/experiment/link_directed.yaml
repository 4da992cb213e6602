title: Directed links on DirLinkBench
description: The ten splits of He et al. (2025), which belong in directed/ below the data folder.
grid:
  - dataset=cora_ml,citeseer_directed method=eduq_plus seed=range(10) shortlist.size=0
