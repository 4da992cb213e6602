title: Shortlists on graphs without features
description: Four graphs from Zhang and Chen (2018), which belong in graphs/ below the data folder.
grid:
  - dataset=edges method=eduq_plus,heuristic_stack,ease seed=range(10) dataset.benchmark=true
    dataset.path=${data_dir}/graphs/USAir.mat,${data_dir}/graphs/NS.mat,${data_dir}/graphs/Yeast.mat,${data_dir}/graphs/Power.mat
