# Stops once the validation loss no longer falls. Partial labels need dataset.validation_share.
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/loss
  mode: min
  patience: 10  # validations
  min_delta: 0.0
