# Needs the `tensorboard` extra. View with: tensorboard --logdir RUN_DIR/logs
tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  name: ""
  default_hp_metric: false
