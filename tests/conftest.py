import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Without a login or user settings, wandb stays offline."""
    home = tmp_path_factory.getbasetemp() / "wandb-home"
    for name in [name for name in os.environ if name.startswith("WANDB_") and name != "WANDB_SERVICE"]:
        monkeypatch.delenv(name)
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "NETRC"):
        monkeypatch.setenv(name, str(home / name))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every command compiles Candor anew
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("COLUMNS", "200")


def required(folder):
    if not folder.is_dir():
        reason = f"there is no {folder}; set CANDOR_DATA to a folder with the benchmark data"
        (pytest.fail if os.environ.get("CANDOR_REQUIRE_DATA") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def data_dir():
    return required(Path(os.environ.get("CANDOR_DATA") or "CANDOR_DATA") / "pll").parent


@pytest.fixture(scope="session")
def user_files(data_dir):
    """Real files in the layouts that people bring, in a folder beside the benchmarks."""
    return required(data_dir.parent / "user-files")
