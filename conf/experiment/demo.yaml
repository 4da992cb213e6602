title: Candor on embedded data
description: >
  This demo runs both tasks on data that needs no download. Each handwritten digit comes with several candidate labels,
  of which one is true; dnpl learns from those, and average is a naive rival. In a generated graph some links are
  hidden; vanilla is a plain network, eduq_v2 is the method of the E-ΔUQ paper, and eduq_plus is Candor's default.
grid:
  - dataset=digits method=dnpl,average dataset.folds=5 trainer.max_epochs=30
  - dataset=planted method=vanilla,eduq_v2,eduq_plus
