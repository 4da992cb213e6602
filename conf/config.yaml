# There is no method here: each data set names its recommended one, and method=NAME replaces that.
defaults:
  - _self_
  - trainer: default
  - dataset: digits
  - callbacks: null
  - logger: null
  - override hydra/help: train
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
dry_run: false  # show how the data is read, and stop before any fit
save_model: false  # link data sets turn it on; a cross-validation needs one more fit for it
probe: null  # further measurements: generalization or simplicity for partial labels, shift for links
metrics: {}  # your own, as '+metrics.top3={_target_:mine.top3}'
optimized_metric: null  # what a job returns to a sweeper; val/covering_rate or val/aupr by default
data_dir: ${default_data_dir:}  # $CANDOR_DATA, else the user's cache folder
download: true
workers: auto  # folds at once
threads: 1  # for each fit
checkpoint_seconds: 30
tune_process: true  # false leaves the allocator, the garbage collector and joblib's start method as they are
trust: []  # further modules whose classes a reused or resumed model may load

wandb:
  project: ${oc.env:WANDB_PROJECT,candor}
  entity: null
  group: null  # DATASET/METHOD by default
  name: null  # by default, what tells the job from its siblings
  mode: auto  # online when logged in, else offline; WANDB_MODE wins
  tags: []
  log_model: false  # whether model/ is uploaded as an artifact
  share_data: false  # whether rows, ids and class names from your own file may be logged

hydra:
  output_subdir: null  # a job writes .hydra/ with its results, so one that is refused changes nothing
  callbacks:
    guard_outputs:
      _target_: candor.runner.hydra_files.GuardOutputs
  run:
    dir: ${fresh:"outputs/${dataset.name}/${method.name}/${now:%Y-%m-%d_%H-%M-%S}_seed${seed}"}
  sweep:
    dir: ${fresh:"outputs/multirun/${now:%Y-%m-%d_%H-%M-%S}"}
    subdir: ${hydra.job.num}_${dataset.name}_${method.name}_seed${seed}
