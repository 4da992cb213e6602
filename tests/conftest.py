import functools
import json
import os
import re
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from browser import chromium, open_page  # noqa: F401  (fixtures)
from candor.runner.imports import importing

# The hub's client reads these on import. No real encoder is within reach.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(Path(__file__).with_name("no-models")))
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with importing():  # or every full collection walks the libraries' objects
        return (yield)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Without a login or user settings, wandb stays offline."""
    home = tmp_path_factory.getbasetemp() / "wandb-home"
    for name in [name for name in os.environ if name.startswith("WANDB_") and name != "WANDB_SERVICE"]:
        monkeypatch.delenv(name)
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "NETRC", "CANDOR_CACHE"):
        monkeypatch.setenv(name, str(home / name))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or every command compiles Candor anew
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("COLUMNS", "200")


@pytest.fixture(autouse=True, scope="session")
def read_once():
    """Neither conf/ nor the installed packages change, so grids share their composing and Trainers their plug-ins."""
    from lightning_fabric.utilities import registry

    from support import COMPOSER

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("candor.runner.grid.cells.Composer", lambda: COMPOSER)
        patch.setattr(registry, "entry_points", functools.cache(registry.entry_points))
        yield


@pytest.fixture
def blank_figures(monkeypatch):
    """For tests that look at no figure. Drawing them would take most of their time."""
    monkeypatch.setattr("candor.reporting.chart.Chart._drawn", lambda chart, kind: kind.encode())


def required(folder):
    if not folder.is_dir():
        reason = f"there is no {folder}; set CANDOR_DATA to a folder with the benchmark data"
        (pytest.fail if os.environ.get("CANDOR_REQUIRE_DATA") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """The folders of a tiny text model and a tiny picture model, with random weights."""
    import transformers

    text, image = tmp_path_factory.mktemp("text_encoder"), tmp_path_factory.mktemp("image_encoder")
    words = re.findall("[a-z]+", (Path(__file__).parents[1] / "docs/examples/tickets.csv").read_text().lower())
    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words))])}
    small = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.BertConfig(vocab_size=len(vocabulary), intermediate_size=32, **small)
        transformers.BertModel(config).save_pretrained(text)
        config = transformers.Dinov2Config(image_size=16, patch_size=4, initializer_range=0.3, **small)
        transformers.Dinov2Model(config).save_pretrained(image)
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(text)
    sizes = {"size": {"shortest_edge": 16}, "crop_size": {"height": 16, "width": 16}}
    (image / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": "BitImageProcessor", **sizes}))
    return {"text": text, "image": image}


@pytest.fixture(scope="session")
def data_dir():
    return required(Path(os.environ.get("CANDOR_DATA") or "CANDOR_DATA") / "pll").parent


@pytest.fixture(scope="session")
def user_files(data_dir):
    """Real files in the layouts that people bring, in a folder beside the benchmarks."""
    return required(data_dir.parent / "user-files")
