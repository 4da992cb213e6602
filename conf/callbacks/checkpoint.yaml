# Keeps a Lightning checkpoint of each fit and stage under logs/: the latest, or the best by `monitor`.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: null
  mode: min
  save_top_k: 1
  filename: epoch_{epoch}  # Hydra cannot pass a path with Lightning's usual "="
  auto_insert_metric_name: false
