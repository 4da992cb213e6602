# Adds the learning rate to the curves, and so to Weights & Biases and to any logger.
lr_monitor:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: epoch
