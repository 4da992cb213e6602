"""Run a grid of jobs, resumably, and report on it. `python sweep.py --help` lists the experiments."""

import argparse
from importlib.resources import files
from pathlib import Path

from candor.runner.cli import command
from candor.runner.grid.experiment import shipped_experiments

_HELP = """\
Run a dataset × method × seed grid, resumably, and report on it.

  python sweep.py experiment=eduq_table
  python sweep.py experiment=eduq_table dataset=cora 'seed=range(3)' dry_run=true
  python sweep.py experiment=my/grid.yaml hydra/launcher=slurm
  python sweep.py dataset=lost method=dnpl search.trials=20 'method.optimizer.lr=tag(log,interval(1e-4,1e-1))'

Experiments: {experiments}

Any option of train.py can be an axis, and replaces the experiment's. hydra.sweep.dir chooses the folder
(outputs/EXPERIMENT by default) and hydra/launcher the launcher (joblib by default). The sweep's own options:

{options}"""


def main() -> None:
    parser = argparse.ArgumentParser(add_help=False, usage="%(prog)s [KEY=VALUE ...] [--dry-run] [--config-dir DIR]")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--config-dir", "-cd", type=Path)
    for flags in (["--help", "-h"], ["--dry-run"], ["--multirun", "-m"]):  # the last is implied
        parser.add_argument(*flags, action="store_true")
    arguments = parser.parse_intermixed_args()
    with command():
        if arguments.help or not arguments.overrides:
            options = (files("candor.conf") / "sweep.yaml").read_text(encoding="utf-8")
            print(_HELP.format(experiments=", ".join(shipped_experiments()), options=options))
            return
        from candor.runner.grid.sweep import sweep

        sweep(arguments.overrides + ["dry_run=true"] * arguments.dry_run, config_dir=arguments.config_dir)


if __name__ == "__main__":
    main()
