"""The layout that docs/architecture.md describes."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter

import pytest

from support import ROOT

# Each imports only from those after it.
LAYERS = [
    *("__init__", "train", "sweep", "predict", "estimators", "runner", "conf", "pipelines", "reporting"),
    *("lightning_modules", "datamodules", "storage", "models", "baselines", "ranking", "labels", "contracts"),
    *("networks", "readers", "graphs", "tabular", "evaluation", "runtime", "devices", "options", "errors"),
]
# The lowest layer that may import each library.
LOWEST = {"hydra": "runner", "omegaconf": "conf", "wandb": "runner", "pytorch_lightning": "datamodules"}
APART = {"reporting": "torch", "ranking": "candor.labels", "pipelines": "candor.reporting.terminal"}


def files_of(layer):
    return sorted((ROOT / layer).rglob("*.py")) or [ROOT / f"{layer}.py"]


MODULES = {
    ".".join(["candor", *path.relative_to(ROOT).with_suffix("").parts]).removesuffix(".__init__"): path
    for layer in LAYERS
    for path in files_of(layer)
}


@cache
def imports_of(path):
    """Also those inside functions, for type checkers, and by `import_module`."""
    found = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            found |= {argument.value for argument in node.args[:1] if isinstance(argument, ast.Constant)}
    return found


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_down_the_layers(layer):
    place = LAYERS.index(layer)
    forbidden = [f"candor.{name}" for name in LAYERS[:place]] + [APART.get(layer, "candor.tests")]
    forbidden += [library for library, lowest in LOWEST.items() if place > LAYERS.index(lowest)]
    prefixes = tuple(f"{name}." for name in forbidden)
    found = {(path.name, name) for path in files_of(layer) for name in imports_of(path)}
    assert sorted(pair for pair in found if f"{pair[1]}.".startswith(prefixes)) == []


def test_no_module_imports_itself_by_a_detour():
    TopologicalSorter({name: imports_of(path) & MODULES.keys() for name, path in MODULES.items()}).prepare()
    assert len(MODULES) > len(LAYERS)


def test_every_folder_and_root_module_has_a_layer():
    assert {path.stem for path in ROOT.glob("*.py")} | {p.parent.name for p in ROOT.glob("*/__init__.py")} == {*LAYERS}
    assert len(list(ROOT.glob("*.py"))) <= 8


def test_only_the_commands_print():
    for layer in set(LAYERS[LAYERS.index("pipelines") :]) - {"reporting"}:
        for path in files_of(layer):
            assert "print(" not in path.read_text(encoding="utf-8").replace("fingerprint(", ""), path


def test_the_front_door_imports_nothing_until_it_is_used():
    code = """
import sys, candor
assert not {"numpy", "torch", "pandas"} & set(sys.modules) and candor.__version__
assert candor.load.__module__ == "candor.storage" and "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT / "tests").returncode == 0
