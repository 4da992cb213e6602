"""Follows a page of the manual as its reader would, in a folder with the example files, but with small fits.

A block is saved as a file if the text before it says "Save this as `NAME`" or "Add this to `NAME`". Any other Python
block is run, and so is each command of a shell block.
"""

import os
import re
import runpy
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from candor.conf.choices import sweep_options
from candor.runner.grid.experiment import shipped_experiments
from candor.runner.job import dry_run
from candor.runner.predicting import predict_command
from support import ROOT, composed, run, settings, shell

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SAVED_AS = re.compile(r"\b(?:[Ss]ave|[Aa]dd)\b[^`.]*\b(?:as|to)\s`([\w/]+\.\w+)`")
PROGRAMS = {"candor-train": "train.py", "candor-sweep": "sweep.py", "candor-predict": "predict.py"}

# What matches "PAGE: COMMAND" here is checked without being run.
NOT_RUN = {
    r": (pip install|python -m venv|make) ": "installs from the network",
    r"^(results|performance): ": "takes hours, on data that has to be downloaded",
    r"^layouts: ": "shows too few rows to fit on; test_layouts_page.py reads each example",
    r"dataset=(lost|cora|fashion_mnist|cifar10)\b": "downloads its data",
    r"hydra/launcher=slurm": "needs a cluster",
    r"hydra/sweeper=optuna": "needs an extra that the tests do not install",
}
# Each is appended to a job that has the option.
SMALL = {
    "trainer.max_epochs": 12,
    "dataset.folds": 2,
    "method.members": 1,
    "method.scalings": "[zscore]",
    "method.pretraining.epochs": 3,
    "method.ranker.rounds": 2,
    "method.ranker.trees": 3,
    "shortlist.backtests": 1,
}
# A tutorial runs the default method. Other pages show options that any method takes, so a quick one stands in.
QUICK_METHODS = {"table": "method=linear", "edges": "method=resource_allocation"}
SMALL_DATA = {
    "blobs": ["trainer.max_epochs=10"],
    "edges": ["trainer.max_epochs=2"],
    "digits": ["dataset.source=wine", "dataset.max_folds=1", "trainer.max_epochs=20"],
    "planted": ["dataset.nodes=200", "dataset.edges=700", "dataset.communities=8", "trainer.max_epochs=20"],
}
SMALL_GRID = ["trainer.max_epochs=2", "dataset.max_folds=1", "hydra/launcher=basic"]
UNWATCHED = ["wandb.mode=disabled", "workers=1"]


def blocks(page):
    """Each block's language and code, and the file that the reader is told to put it in."""
    *parts, _ = BLOCK.split(PAGES[page].read_text(encoding="utf-8"))
    for before, language, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        names = SAVED_AS.findall(before.strip().rpartition("\n\n")[2])
        yield language, code, names[-1] if names else None


def commands(code):
    return [words for line in code.replace("\\\n", " ").splitlines() if (words := shlex.split(line, comments=True))]


class Reader:
    """Afterwards `records` has the jobs that it ran, and `names` has the variables of the page's programs."""

    def __init__(self, page, folder, monkeypatch, encoders):
        self.page, self.folder, self.monkeypatch, self.encoders = page, folder, monkeypatch, encoders
        self.records, self.names = [], {}
        for place in (folder, folder / "docs/examples"):
            shutil.copytree(ROOT / "docs/examples", place, dirs_exist_ok=True)
        monkeypatch.chdir(folder)

    def follow(self):
        for language, code, name in blocks(self.page):
            if name:
                self._save(Path(name), code)
            elif language == "python":
                exec(code, self.names)
            elif language == "sh":
                for words in commands(code):
                    self._try(words)
            else:
                assert language in ("text", "json", "yaml", "latex"), f"no test would run a block of {language!r}"

    def _save(self, path, code):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"{code}\n")
        if path.suffix == ".py":
            runpy.run_path(str(path))
            sys.modules.pop(path.stem, None)  # the next job imports it anew

    def _try(self, words):
        if any(re.search(pattern, f"{self.page}: {' '.join(words)}") for pattern in NOT_RUN):
            check_without_running(words)
        elif words == ["export", "PYTHONPATH=."]:
            self.monkeypatch.setenv("PYTHONPATH", ".", prepend=os.pathsep)
            self.monkeypatch.syspath_prepend(self.folder)
        else:
            self._run(*script_of(words))

    def _run(self, script, arguments):
        if script == "predict.py":
            with initialize_config_module("candor.conf", version_base="1.3"):
                predict_command(compose("predict", arguments))
        elif script == "sweep.py":
            is_search = any(re.match(r"search\.trials=|experiment=.*\.yaml", word) for word in arguments)
            small = [*SMALL_GRID, *["search.trials=2"] * is_search] * ("dry_run=true" not in arguments)
            self._in_a_shell(script, *arguments, *small, *UNWATCHED)
        elif script != "train.py":
            self._in_a_shell(self.folder / script, *arguments)
        elif any(word.startswith(("-", "trainer.devices=")) for word in arguments):
            small = SMALL_DATA.get(options_of(arguments).get("dataset", "digits"), [])
            self._in_a_shell(script, *arguments, *UNWATCHED, "trainer.max_epochs=1", *small)
        else:
            self._train(arguments)

    def _in_a_shell(self, script, *arguments):
        status, output = shell(script, *arguments, cwd=self.folder)
        assert status == 0, output
        # A newer torch warns of torch-geometric's use of torch.jit.
        assert [line for line in output.splitlines() if "Warning" in line and "torch.jit" not in line] == []

    def _train(self, arguments):
        """In this process, which spares the imports."""
        chosen = options_of(arguments)
        arguments = [word for word in arguments if not word.startswith("hydra.run.dir=")]
        kind = chosen.get("dataset", "digits")
        if kind in QUICK_METHODS and "method" not in chosen and not self.page.startswith("tutorial"):
            arguments.insert(0, QUICK_METHODS[kind])
        config = composed(*arguments)
        small = [f"{key}={value}" for key, value in SMALL.items() if has(config, key)]
        small += SMALL_DATA.get(kind, [])
        if config.dataset.get("text") or config.dataset.get("image"):
            small.append(f"dataset.encoder='{self.encoders['text' if config.dataset.text else 'image']}'")
        if config.dry_run:
            dry_run(settings(*arguments))
        else:
            folder = chosen.get("hydra.run.dir", f"job_{len(self.records)}").strip("'")
            self.records.append(run(self.folder / folder, *arguments, *small))


def script_of(words):
    """The script that a command runs, and its arguments."""
    if words[0] in PROGRAMS:
        return PROGRAMS[words[0]], words[1:]
    assert words[0] == "python", f"the test cannot run {words[0]}"
    return words[1], words[2:]


def options_of(arguments):
    return dict(word.partition("=")[::2] for word in arguments)


def has(config, key):
    part, _, name = key.rpartition(".")
    return name in (OmegaConf.select(config, part) or {})


def check_without_running(words):
    """Everything that the command names exists."""
    if words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text()
    elif words[0] == "pip":
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        assert {name for names in re.findall(r"\[(.+)\]", " ".join(words)) for name in names.split(",")} <= {*extras}
    elif words[:2] != ["python", "-m"]:
        script, arguments = script_of(words)
        assert (ROOT / script).is_file()
        if script in ("train.py", "sweep.py"):
            check_options([word for word in arguments if word != "-m"])


def check_options(arguments):
    overrides = OverridesParser.create().parse_overrides(arguments)
    for override in overrides:
        if override.key_or_group == "experiment":
            assert override.value() in shipped_experiments()
    not_of_a_job = ("hydra", *sweep_options())
    overrides = [override for override in overrides if not override.key_or_group.startswith(not_of_a_job)]
    composed(*map(_first_value, overrides))


def _first_value(override):
    if override.is_interval_sweep():
        return f"{override.get_key_element()}={override.value().start}"
    if override.is_sweep_override():
        return f"{override.get_key_element()}={next(override.sweep_string_iterator())}"
    return override.input_line
