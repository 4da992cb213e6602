"""The data sets, methods, callbacks, loggers and options that ship in conf/."""

import functools
import textwrap
from importlib.resources import files

import yaml

CHECKPOINT_OPTIONS = ("ckpt_path", "resume_from_checkpoint")  # what Lightning's users try
HOW_TO_RESUME = (
    "A job has a checkpoint for each of its fits, and finds them by itself. To continue an interrupted job, run the "
    "same command with its folder as hydra.run.dir=FOLDER."
)


def choices(group: str, task: str | None = None) -> list[str]:
    return [name for name, own_task in _tasks(group).items() if task in (None, own_task)]


def choices_text(group: str, task: str | None = None) -> str:
    """For `--help`."""
    return "\n".join(textwrap.wrap(" ".join(choices(group, task)), 88, subsequent_indent=" " * 12))


@functools.cache
def sweep_options() -> list[str]:
    return list(yaml.safe_load((files("candor.conf") / "sweep.yaml").read_text(encoding="utf-8")))


def belongs_to_sweep(key: str) -> str:
    return f"{key} is an option of sweep.py (candor-sweep), which runs grids and searches. Give it the same arguments."


@functools.cache
def _tasks(group: str) -> dict[str, str | None]:
    """The task of each choice in the group, by its name."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return {
        path.name.removesuffix(".yaml"): yaml.load(path.read_text(encoding="utf-8"), loader).get(group, {}).get("task")
        for path in sorted((files("candor.conf") / group).iterdir(), key=lambda path: path.name)
        if path.name.endswith(".yaml")
    }
