# @package _global_
# ogbl-ddi, a dense graph of drug interactions, under its official split (Hu et al., 2020). Its measure is hits_at_20.
# The data is from DrugBank (Wishart et al., 2018). It has 4,267 nodes, 1,334,889 edges and no features, and is not
# downloaded.
defaults: [/task/links, _self_, /method: eduq_plus]

dataset:
  _target_: candor.datamodules.links.datamodule.DdiDataModule
  name: ddi
  task: links
  data_dir: ${data_dir}
  test_share: 0.1  # that of the split
  decoder: product
