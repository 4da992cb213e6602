title: Hits@100 on 70/10/20 splits
description: The protocol of NCN's published figures.
report: {reference: eduq_plus, test: paired}
grid:
  - dataset=cora,citeseer method=eduq_plus seed=range(10) dataset.validation_share=0.1 dataset.test_share=0.2 shortlist.size=0
  - dataset=pubmed method=eduq_plus seed=range(3) dataset.validation_share=0.1 dataset.test_share=0.2 shortlist.size=0
  - dataset=cora,citeseer method=ncn seed=range(3) dataset.validation_share=0.1 dataset.test_share=0.2
  - dataset=pubmed method=ncn seed=0 dataset.validation_share=0.1 dataset.test_share=0.2
