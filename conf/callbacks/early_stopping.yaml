# Stops once the validation loss no longer falls. Partial labels need dataset.validation_share.
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/loss  # the metric to watch
  mode: min  # whether its `min` or its `max` is best
  patience: 10  # how many validations may pass without a gain
  min_delta: 0.0  # the least change that counts as a gain
