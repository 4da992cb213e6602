# Ends each fit on the weights of its best epoch, not on those of its last.
keep_best:
  _target_: candor.lightning_modules.callbacks.KeepBest
  metric: val/loss
  mode: min
