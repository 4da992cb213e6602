# Writes logs/FIT/STAGE/version_N/metrics.csv in the run's folder.
csv:
  _target_: pytorch_lightning.loggers.CSVLogger
  name: ""
