title: Candor on embedded data
description: >
  Both tasks, without a download. Do not expect eduq_v2 to beat vanilla's ECE here. Anchoring helps a network that has
  memorised its training edges and is far too sure about the rest, as on Cora (experiment=eduq_table). On this generated
  graph vanilla is nearly calibrated already, so anchoring has little to mend and only costs some AUPR.
grid:
  - dataset=digits method=dnpl,average dataset.folds=5 trainer.max_epochs=30
  - dataset=planted method=vanilla,eduq_v2,eduq_plus
