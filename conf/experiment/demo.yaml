title: Candor on embedded data
description: Both tasks, without a download.
grid:
  - dataset=digits method=dnpl,average dataset.folds=5 trainer.max_epochs=30
  - dataset=planted method=vanilla,eduq_v2,eduq_plus
