"""Encoders whose files are incomplete, damaged, out of reach, or ask for code."""

import json
import re
import shutil
from pathlib import Path

import httpx2
import huggingface_hub
import numpy as np
import pandas
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError, CandorWarning
from candor.tabular.encoders import pretrained
from candor.tabular.encoders.pretrained import Pretrained
from candor.tabular.encoders.tfidf import Tfidf

TEXTS = ["my parcel is late", "the screen", "my invoice"]
DEFAULT = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def nothing_cached(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("CANDOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    pretrained._load.cache_clear()


@pytest.fixture
def folder(encoders, tmp_path):
    return shutil.copytree(encoders["text"], tmp_path / "encoder")


@pytest.fixture
def requests(monkeypatch):
    """The hub's client believes that it is online, and a made-up proxy refuses each of its requests."""
    made = []

    def refuse(client, request, **options):
        made.append(request.url.path)
        raise httpx2.ProxyError("403 Forbidden")

    monkeypatch.setattr(httpx2.Client, "send", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    return made


@pytest.fixture
def kernels(monkeypatch):
    """The kernels that transformers asks for. None is fetched."""
    asked = []

    def refuse(name, **options):
        asked.append(name)
        raise FileNotFoundError(name)

    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel_hub", refuse)
    return asked


def downloaded(folder, name):
    home = Path(huggingface_hub.constants.HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    (home / "refs").mkdir(parents=True)
    (home / "refs/main").write_text("a" * 40)
    return shutil.copytree(folder, home / "snapshots" / ("a" * 40))


def configure(folder, **settings):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | settings))


def remove_weights(folder, part):
    kept = {key: weight for key, weight in load_file(folder / "model.safetensors").items() if part not in key}
    save_file(kept, folder / "thinned", metadata={"format": "pt"})
    (folder / "thinned").replace(folder / "model.safetensors")


def vectors(name):
    return Pretrained.named(str(name), "text")(TEXTS)


def read(folder, **options):
    table = pandas.DataFrame({"body": [f"{TEXTS[n % 3]} {n}" for n in range(24)], "candidates": ["a", "a|b", "c"] * 8})
    table.to_csv(folder / "t.csv", index=False)
    return TableDataModule(path=folder / "t.csv", text="body", **options).data


@pytest.mark.parametrize("lost", ["tokenizer*", "tokenizer.json"])
def test_an_encoder_without_a_vocabulary_is_refused(folder, lost):
    for path in [*folder.glob(lost), *folder.glob("vocab*")]:
        path.unlink()
    with pytest.raises(CandorError, match="has no tokenizer files"):
        vectors(folder)


def test_a_model_that_was_fitted_without_a_vocabulary_still_predicts_and_says_so(folder):
    from candor.tabular.encoders.files import EncoderFiles

    for path in folder.glob("tokenizer*"):
        path.unlink()
    old = Pretrained(kind="text", name=str(folder), revision=EncoderFiles.named(str(folder), 1).revision, width=32)
    with pytest.warns(CandorWarning, match="train it again"):
        np.testing.assert_allclose(*old(["the screen", "my invoice"]), atol=1e-6)


def test_missing_weights_are_refused_except_the_poolers(encoders, folder):
    remove_weights(folder, "pooler")
    np.testing.assert_array_equal(vectors(folder), vectors(encoders["text"]))
    remove_weights(folder, "query.weight")
    with pytest.raises(CandorError, match=r"no weights for .*attention\.self\.query\.weight"):
        vectors(folder)


@pytest.mark.parametrize(
    "settings",
    [
        {"attn_implementation": "kernels-community/flash-attn2"},
        {"_attn_implementation": "kernels-community/flash-attn2"},
        {"_attn_implementation_internal": "kernels-community/flash-attn2"},
        {"attn_implementation": {"": "kernels-community/flash-attn2"}},
        {"attn_implementation": "flash_attention_2"},
        {"experts_implementation": "sonicmoe"},
        {"use_kernels": True},
    ],
    ids=str,
)
def test_a_config_cannot_ask_for_a_kernel(encoders, folder, kernels, settings):
    configure(folder, **settings)
    np.testing.assert_array_equal(vectors(folder), vectors(encoders["text"]))
    assert not kernels


def test_nor_can_a_part_of_a_config(folder, kernels):
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=small | {"vocab_size": 999}, vision_config=small | {"image_size": 32})
    transformers.CLIPModel(config).save_pretrained(folder)
    expected, asking = vectors(folder), {"attn_implementation": "kernels-community/flash-attn2"}
    configure(folder, **{part: getattr(config, part).to_dict() | asking for part in ("text_config", "vision_config")})
    np.testing.assert_array_equal(vectors(folder), expected)
    assert not kernels


@pytest.mark.parametrize(
    "settings",
    [
        {"quantization_config": {"quant_method": "mxfp4"}},
        {"text_config": {"quantization_config": {"quant_method": "eetq"}}},
        {"model_type": "yoso"},
    ],
    ids=str,
)
def test_a_model_that_fetches_kernels_unasked_is_refused(folder, kernels, settings):
    configure(folder, **settings)
    with pytest.raises(CandorError, match="can fetch code from the hub"):
        vectors(folder)
    assert not kernels


def test_the_list_of_such_models_is_complete():
    from candor.tabular.encoders.parts import _FETCH_KERNELS

    sources = Path(transformers.__file__).parent.glob("models/*/*.py")
    fetching = {path.parent.name for path in sources if re.search(rb"(get|load)_kernel\(", path.read_bytes())}
    assert fetching <= set(_FETCH_KERNELS)


@pytest.mark.parametrize("file", ["spiece.model", "1_Pooling/config.json"])
def test_a_vocabulary_and_a_modules_folder_count_towards_the_revision(folder, file):
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    listed = [{"path": path, "type": f"sentence_transformers.models.{kind}"} for path, kind in modules]
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "mean"}')
    encoder = Pretrained.named(str(folder), "text")
    (folder / "README.md").write_text("Notes do not count.")
    assert Pretrained.named(str(folder), "text").revision == encoder.revision
    (folder / file).write_text('{"pooling_mode": "cls"}')
    pretrained._load.cache_clear()
    with pytest.raises(CandorError, match="not the one that the model was fitted with"):
        encoder(TEXTS)


def test_a_refusing_proxy_is_explained_and_the_default_falls_back(tmp_path, requests):
    data = read(tmp_path)
    assert isinstance(data.encoding.columns[0].encoder, Tfidf)
    assert "ProxyError: 403 Forbidden" in " ".join(data.notices)
    with pytest.raises(CandorError, match=r"some/other cannot be loaded \(ProxyError"):
        read(tmp_path, encoder="some/other")


@pytest.mark.parametrize("damage", ["cut short", "another shape", "an older format"])
def test_damaged_weights_are_explained_and_the_default_falls_back(folder, tmp_path, damage):
    weights = folder / "model.safetensors"
    if damage == "another shape":
        configure(folder, intermediate_size=16)
    elif damage == "an older format":
        torch.save(load_file(weights), folder / "pytorch_model.bin")
        weights.unlink()
        weights = folder / "pytorch_model.bin"
    if damage != "another shape":
        weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(CandorError, match=r"cannot be loaded .* download it anew"):
        vectors(folder)
    downloaded(folder, DEFAULT)
    assert isinstance(read(tmp_path).encoding.columns[0].encoder, Tfidf)


def test_a_downloaded_model_asks_the_hub_nothing(folder, requests):
    downloaded(folder, DEFAULT)
    np.testing.assert_array_equal(vectors(DEFAULT), vectors(folder))
    assert not requests


def test_settings_that_are_out_of_reach_are_not_taken_for_none(folder, monkeypatch):
    downloaded(folder, "some/encoder")
    monkeypatch.setattr("huggingface_hub.is_offline_mode", lambda: False)  # the client itself stays offline
    with pytest.raises(CandorError, match="may have settings that are not on this machine"):
        vectors("some/encoder")
