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

# Fixes the splits and the fit. All methods share the splits of a seed.
seed: 0
# Shows how the data is read, and stops before any fit. It writes no output and opens no wandb run, but it does fill the
# caches of downloads and embeddings.
dry_run: false
# Writes `model/`. Your own table and every graph turn it on. After a cross-validation it takes one more fit, on all
# rows.
save_model: false
# Further measurements: `generalization` or `simplicity` for partial labels, and `shift` for links.
probe: null
# Your own metrics, as in `'+metrics.top3={_target_:mine.top3}'`. Add `higher_is_better:false` for a cost, and
# `task:links` or `task:partial_labels` in a grid of both tasks.
metrics: {}
# The validation figure that a job returns to a sweeper, as a mean over its splits. The default is `val/covering_rate`
# or `val/aupr`. A job without validation rows then holds out a tenth of each training fold.
optimized_metric: null
# Where the benchmarks are kept: `$CANDOR_DATA`, or else your cache folder. It may be read-only.
data_dir: ${default_data_dir:}
# Whether a missing benchmark is fetched. A download that breaks off is tried three times.
download: true
# How many folds run at once or, for links, how many blocks of pairs. `auto` fills the job's share of the cores. It
# never changes a result.
workers: auto
# The threads of each fit. More than one can change the last digits.
threads: 1
# How often a fit saves its state, from which an interrupted job resumes.
checkpoint_seconds: 30
# Lets the command set up the allocator, the garbage collector and joblib's start method for speed. It never changes a
# result.
tune_process: true
# Further modules whose classes a reused or resumed model may load. A job trusts its own `_target_`s, and the files of
# yours that they import.
trust: []

wandb:
  # The project: `$WANDB_PROJECT`, or else `candor`.
  project: ${oc.env:WANDB_PROJECT,candor}
  # The team or user: `$WANDB_ENTITY`, or else yours.
  entity: null
  # The group of the run: `$WANDB_RUN_GROUP`, or else `DATASET/METHOD`.
  group: null
  # The run's name: `$WANDB_NAME`, or else its data set, method, seed and the options that vary in its grid.
  name: null
  # `online`, `offline` or `disabled`. `auto` is online if you are logged in. `$WANDB_MODE` wins over this.
  mode: auto
  # The run's tags, each of 1 to 64 characters: `$WANDB_TAGS` unless you set them.
  tags: []
  # Uploads `model/` as an artifact. A model holds some of your data.
  log_model: false
  # Uploads the first 10,000 rows of `resolved.csv` or `links.csv`, and `dataset.candidates`, which can name your
  # classes.
  share_data: false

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
