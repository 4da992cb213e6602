title: PubMed on HeaRT's fixed split
description: The split of Li et al. (2023), which belongs in heart/pubmed below the data folder.
grid:
  - dataset=pubmed method=eduq_plus,heuristic_stack,ease,resource_allocation seed=0
    dataset.split_dir=${data_dir}/heart/pubmed shortlist.size=0
