"""The files that sentence-transformers saves with a model, and prefixes."""

import hashlib
import json
import shutil

import numpy as np
import pandas
import pytest
import torch
from safetensors.torch import save_file
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from candor import storage
from candor.datamodules.partial_labels.table import TableDataModule
from candor.errors import CandorError
from candor.estimators import PartialLabelClassifier
from candor.tabular.encoders.pretrained import Pretrained

TEXTS = ["my parcel is late and the screen is cracked", "the screen", "my invoice " * 140]
PROMPTED = {"prompts": {"query": "the invoice ", "other": "a "}, "default_prompt_name": "query"}


@pytest.fixture
def folder(encoders, tmp_path):
    return shutil.copytree(encoders["text"], tmp_path / "encoder")


def with_settings(folder, pooling, *, later=(), transformer=None, whole=None):
    modules = [("Transformer", {}), ("Pooling", pooling), *later]
    paths = [f"{n}_{kind}" if n else "" for n, (kind, _) in enumerate(modules)]
    files = {f"{path}/config.json": config for path, (_, config) in zip(paths, modules, strict=True) if config} | {
        "modules.json": [
            {"path": path, "type": f"sentence_transformers.models.{kind}"}
            for path, (kind, _) in zip(paths, modules, strict=True)
        ],
        "sentence_bert_config.json": transformer,
        "config_sentence_transformers.json": whole,
    }
    for name, content in files.items():
        if content:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(json.dumps(content))
    return str(folder)


def expected(folder, pool=lambda tokens: tokens.mean(0), *, prompt="", most=512):
    """Each text alone, so without padding."""
    network, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    inputs = [tokenizer(prompt + text, truncation=True, max_length=most, return_tensors="pt") for text in TEXTS]
    return normalize(torch.stack([pool(network(**tokens).last_hidden_state[0]) for tokens in inputs])).detach()


def assert_close(vectors, reference):
    np.testing.assert_allclose(vectors, reference, atol=1e-5)


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
        ({"pooling_mode": "max"}, lambda tokens: tokens.amax(0)),
        ({"pooling_mode": "weightedmean"}, lambda tokens: torch.arange(1.0, len(tokens) + 1) @ tokens),
        (
            {"pooling_mode": ["mean", "mean_sqrt_len_tokens"]},
            lambda tokens: torch.cat([tokens.mean(0), tokens.sum(0) / len(tokens) ** 0.5]),
        ),
    ],
)
def test_a_models_own_pooling_is_used(folder, pooling, pool):
    assert_close(Pretrained.named(with_settings(folder, pooling), "text")(TEXTS), expected(folder, pool))


@pytest.mark.parametrize("most", [5, 270])
def test_a_models_own_length_is_used(folder, most):
    name = with_settings(folder, {"pooling_mode": "mean"}, transformer={"max_seq_length": most})
    assert_close(Pretrained.named(name, "text")(TEXTS), expected(folder, most=most))


@pytest.mark.parametrize(("pooled", "first"), [(True, 0), (False, 3)])
def test_a_models_own_prompt_is_used(folder, pooled, first):
    name = with_settings(folder, {"pooling_mode": "mean", "include_prompt": pooled}, whole=PROMPTED)
    reference = expected(folder, lambda tokens: tokens[first:].mean(0), prompt="the invoice ")
    assert_close(Pretrained.named(name, "text")(TEXTS), reference)


def test_a_models_later_layers_are_used(folder):
    later = [("Normalize", None), ("Dense", {"activation_function": "torch.nn.modules.activation.Tanh"})]
    name, weight, bias = with_settings(folder, {"pooling_mode": "mean"}, later=later), torch.randn(4, 32), torch.ones(4)
    save_file({"linear.weight": weight, "linear.bias": bias}, folder / "3_Dense/model.safetensors")
    assert_close(Pretrained.named(name, "text")(TEXTS), normalize(torch.tanh(expected(folder) @ weight.T + bias)))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"later": [("LSTM", None)]}, "the modules Transformer, Pooling, LSTM"),
        ({"later": [("Dense", {"activation_function": "mine.Activation"})]}, "the activation mine.Activation"),
        ({"transformer": {"transformer_task": "fill-mask"}}, "the setting transformer_task"),
    ],
)
def test_a_setting_that_cannot_be_applied_is_refused(folder, settings, named):
    with pytest.raises(CandorError, match=named):
        Pretrained.named(with_settings(folder, {"pooling_mode": "mean"}, **settings), "text")


@pytest.mark.filterwarnings("ignore::candor.errors.CandorWarning")  # about the made-up table
def test_a_prefix_replaces_the_prompt_and_is_saved(folder, tmp_path):
    name = with_settings(folder, {"pooling_mode": "mean"}, whole=PROMPTED)
    table = pandas.DataFrame({"body": TEXTS * 8, "candidates": ["a", "a|b", "b|c"] * 8})
    table.to_csv(tmp_path / "t.csv", index=False)
    for prefix, prompt in [(None, "the invoice "), ("", ""), ("my screen ", "my screen ")]:
        data = TableDataModule(path=tmp_path / "t.csv", text="body", encoder=name, text_prefix=prefix).data
        assert_close(data.rows.features[:3] / 32**0.5, expected(folder, prompt=prompt))
    fitted = PartialLabelClassifier(text="body", encoder=name, text_prefix="the parcel ", calibrate=False)
    storage.save(fitted.fit(table[["body"]], table["candidates"]).model_, tmp_path / "model")
    saved = storage.load(tmp_path / "model").encoding.columns[0].encoder
    assert_close(saved(TEXTS[::-1]), expected(folder, prompt="the parcel ").flip(0))
    with pytest.raises(CandorError, match="TF-IDF takes no prefix"):
        TableDataModule(path=tmp_path / "t.csv", text="body", encoder="tfidf", text_prefix="a ").load()
    with pytest.raises(CandorError, match="no text to go before"):
        TableDataModule(path=tmp_path / "t.csv", text_prefix="a ").load()


@pytest.mark.parametrize("on_the_hub", [False, True])
def test_a_model_from_before_recipes_keeps_its_vectors_and_its_own_cache(folder, tmp_path, monkeypatch, on_the_hub):
    name = with_settings(folder, {"pooling_mode": "cls"}, transformer={"max_seq_length": 5}, whole=PROMPTED)
    (folder / "spiece.model").write_text("unhashed")
    files = sorted([*folder.glob("*.json"), *folder.glob("*.txt"), folder / "model.safetensors"])
    hashes = [(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]
    revision = hashlib.sha256(repr(hashes).encode()).hexdigest()[:40]
    if on_the_hub:  # where both recipes have the same revision
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        name, home = "some/encoder", tmp_path / "models--some--encoder"
        shutil.copytree(folder, home / "snapshots" / revision)
        (home / "refs").mkdir()
        (home / "refs/main").write_text(revision)
    assert_close(Pretrained(kind="text", name=name, revision=revision, width=32)(TEXTS), expected(folder, most=256))
    reference = expected(folder, lambda tokens: tokens[0], prompt="the invoice ", most=5)
    assert_close(Pretrained.named(name, "text")(TEXTS), reference)
