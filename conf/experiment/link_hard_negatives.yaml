title: CiteSeer against HeaRT's hard negatives
description: The fixed split of Li et al. (2023), which belongs in heart/citeseer below the data folder.
grid:
  - dataset=citeseer method=eduq_plus,heuristic_stack,resource_allocation,vanilla,ncn seed=0
    dataset.split_dir=${data_dir}/heart/citeseer shortlist.size=0
