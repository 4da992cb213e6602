# One Slurm array task for each job. Needs the `slurm` extra. Override as in hydra.launcher.partition=gpu.
defaults: [submitit_slurm]

name: candor
timeout_min: 240
cpus_per_task: 2  # a job's folds run side by side on them
mem_gb: 8
array_parallelism: 64
