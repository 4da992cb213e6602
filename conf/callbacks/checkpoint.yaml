# Keeps a Lightning checkpoint of each fit and stage under logs/: the latest, or the best by `monitor`.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: null  # the metric by which the best checkpoints are kept
  mode: min  # whether its `min` or its `max` is best
  save_top_k: 1  # how many checkpoints are kept, or -1 for all
  filename: epoch_{epoch}  # Hydra cannot pass a path with Lightning's usual "="
  auto_insert_metric_name: false
